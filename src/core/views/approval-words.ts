// Tells a person what they allow by approving a workspace's checks and set-up, in `tx trust` and in the editor alike.

export const WHAT_APPROVAL_ALLOWS =
  'A check runs on code that agents have written. It is confined only where there is a sandbox, and a set-up only in a run.';
