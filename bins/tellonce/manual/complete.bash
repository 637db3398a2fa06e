# Completion of tellonce, pt-mode and dashboard in bash. Written by `tellonce completions bash`.
# shellcheck shell=bash

_tellonce_words() {
    case $1 in
# TABLE
    *) return 1 ;;
    esac
}

_tellonce() {
    local key=${1##*/} current=${COMP_WORDS[COMP_CWORD]} word words=()
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        if [[ $word != -* ]] && _tellonce_words "$key $word"; then key+=" $word"; else break; fi
    done
    _tellonce_words "$key ${COMP_WORDS[COMP_CWORD - 1]}" || _tellonce_words "$key"
    COMPREPLY=()
    for word in "${words[@]}"; do
        if [[ $word == "$current"* && ($word != -* || $current == -*) ]]; then COMPREPLY+=("$word"); fi
    done
}

complete -o default -F _tellonce tellonce pt-mode dashboard
