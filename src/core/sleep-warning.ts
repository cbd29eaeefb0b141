// Says when a run cannot count on its machine to stay up for the night.

/** `failure` is why the trial of keeping the machine awake has failed. Inside a guest, one that passes proves nothing about the host. */
export function sleepWarning(env: Record<string, string | undefined>, failure: string | undefined): string | undefined {
  if (env.CODESPACES) return 'This codespace stops when it is idle, and the run with it. Raise its idle timeout.';
  if (env.REMOTE_CONTAINERS || env.DEVCONTAINER)
    return 'This dev container may stop with its window, and cannot keep its host awake. Leave the window open, and switch sleep off.';
  if (env.WSL_DISTRO_NAME) return 'WSL cannot keep Windows awake. Leave a WSL terminal open, and switch sleep off in Windows.';
  return failure && `The run cannot keep this machine awake: ${failure}. If the machine sleeps, the run waits until it wakes.`;
}
