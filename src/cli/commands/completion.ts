// The scripts ask `tx` for each completion, so they stay right as commands and agents come and go. None of them evaluates
// what it is given, since a tmux session can be called anything.

const SCRIPTS = {
  bash: `_tx() {
  local word
  COMPREPLY=()
  while IFS= read -r word; do
    COMPREPLY+=("$(printf '%q' "$word")")
  done < <(tx complete-word -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _tx tx`,
  zsh: `#compdef tx
_tx() {
  local -a found
  found=(\${(f)"$(tx complete-word -- "\${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _tx ]]; then _tx "$@"; else compdef _tx tx; fi`,
  fish: `function __tx_complete
  set -l current (commandline -ct)
  tx complete-word -- (commandline -opc)[2..-1] "$current" 2>/dev/null
end
complete -c tx -f -a '(__tx_complete)'
complete -c tx -n '__fish_seen_subcommand_from replay' -F`,
};

export const run = (shell: keyof typeof SCRIPTS): void => console.log(SCRIPTS[shell]);
