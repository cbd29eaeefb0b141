// What passes between the editor and the page on which a person answers an agent.

export interface AnswerPage {
  heading: string;
  /** All that the person decides on. A command or a dialog is shown in the editor's font. */
  text: string;
  isCode: boolean;
  /** This stands directly above the choices. */
  question?: string;
  /** Without choices, the person writes their answer. */
  choices?: { key: string; label: string }[];
}

export type ToAnswerPage = { kind: 'page'; page: AnswerPage } | { kind: 'status'; text: string; isError: boolean };

/** `answer` is the key of a choice, or what the person has written. */
export type FromAnswerPage = { kind: 'ready' | 'close' | 'terminal' } | { kind: 'answer'; answer: string };
