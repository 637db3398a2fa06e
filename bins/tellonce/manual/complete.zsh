#compdef tellonce pt-mode dashboard
# Written by `tellonce completions zsh`.

_tellonce_words() {
    case $1 in
# TABLE
    *) return 1 ;;
    esac
}

_tellonce() {
    local key=${words[1]:t} word
    local -a found
    for word in "${(@)words[2,CURRENT-1]}"; do
        if [[ $word != -* ]] && _tellonce_words "$key $word"; then key+=" $word"; else break; fi
    done
    _tellonce_words "$key ${words[CURRENT-1]}" || _tellonce_words "$key"
    [[ $PREFIX == -* ]] || found=(${found:#-*})
    _describe argument found || _files
}

# From a folder of $fpath, this file is itself the function.
if [[ ${funcstack[1]} == _tellonce ]]; then _tellonce "$@"; else compdef _tellonce tellonce pt-mode dashboard; fi
