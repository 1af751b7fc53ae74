function __ainode_words
    set -l typed (commandline --current-process --cut-at-cursor --tokenize)
    # Flags only after a dash, so that files are offered otherwise.
    set -l wanted '^[^-].*'
    string match --quiet -- '-*' (commandline --current-token); and set wanted '^-.*'
    ainode --complete $typed[2..] 2>/dev/null | string match --regex -- $wanted
end
complete --command ainode --condition '__ainode_words >/dev/null' --no-files --arguments '(__ainode_words)'
