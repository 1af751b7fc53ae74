# shellcheck shell=bash
_ainode() {
  local typed=${COMP_WORDS[COMP_CWORD]} words
  words=$("${1/#\~/$HOME}" --complete "${COMP_WORDS[@]:1:COMP_CWORD-1}" 2>/dev/null)
  # Flags only after a dash, so that files are offered otherwise.
  [[ $typed == -* ]] || words=$(sed '/^-/d' <<<"$words")
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$typed")
}
complete -o default -F _ainode ainode
