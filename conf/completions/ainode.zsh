#compdef ainode
local -a offered=(${(f)"$(${~words[1]} --complete ${words[2,CURRENT-1]} 2>/dev/null)"})
# Flags only after a dash, so that files are offered otherwise.
[[ $PREFIX == -* ]] || offered=(${offered:#-*})
compadd -a offered || _files
