// The formats in which tmux itself works out something about a pane.

const alphanumericsOf = (name: string): string => `#{s/[^A-Za-z0-9]//:${name}}`;

/**
 * This format's value changes whenever keys would land somewhere else than when we looked: a new process, a dialog, a typed
 * character.
 */
export const FINGERPRINT = [
  ...['pid', 'pane_pid', 'pane_dead', 'pane_input_off', 'pane_in_mode', 'pane_synchronized'].map((name) => `#{${name}}`),
  ...['cursor_x', 'cursor_y', 'cursor_flag', 'alternate_on'].map((name) => `#{${name}}`),
  ...['pane_current_command', '@tx_agent', '@tx_sent'].map(alphanumericsOf),
].join('-');

export const SPAWNED_SIZE = { columns: 160, rows: 48 };
const SIZE = `${SPAWNED_SIZE.columns}x${SPAWNED_SIZE.rows}`;

const IS_UNSEEN = '#{==:#{session_attached}#{window_active_clients},00}';
/** The window is still in the session that we made, and nobody has chosen a size for it with `resize-window`. */
const SIZE_IS_OURS = `#{&&:#{==:#{default-size},${SIZE}},#{!=:#{window-size},manual}}`;
/** A window keeps the size of the last terminal that showed it. */
export const HAS_LOST_SIZE = `#{?#{==:#{window_width}x#{window_height},${SIZE}},0,#{&&:${IS_UNSEEN},${SIZE_IS_OURS}}}`;
/** tmux covers a pane with a config's errors or a hook's output, until someone presses a key. */
export const HAS_UNSEEN_VIEW = `#{?#{==:#{pane_mode},view-mode},${IS_UNSEEN},0}`;
/** This holds for a living pane on a tmux that its death could crash, until its present process has been guarded. */
export const LACKS_GUARD = '#{?pane_dead,0,#{&&:#{<:#{version},3.5},#{!=:#{@tx_guard},#{pane_pid}}}}';
export const UPKEEP = `#{?@tx_agent,#{?${LACKS_GUARD},guard,#{?${HAS_UNSEEN_VIEW},view,#{?${HAS_LOST_SIZE},size,}}},}`;

const VIEWED_AT_IF_SHOWN = '#{?#{&&:#{pane_active},#{<:#{@tx_typed},#{session_activity}}},#{session_activity},#{@tx_typed}}';
/**
 * This is the time of a person's last key, in a tmux client that shows the pane or in our own view of it. It may be empty.
 * Few windows are shown, so asking that first spares tmux the rest.
 */
export const VIEWED_AT = `#{?window_active_clients,${VIEWED_AT_IF_SHOWN},#{@tx_typed}}`;
