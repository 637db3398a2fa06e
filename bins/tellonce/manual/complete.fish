# Completion of tellonce, pt-mode and dashboard in fish. Written by `tellonce completions fish`.

function __tellonce_words
    switch $argv[1]
# TABLE
        case '*'
            return 1
    end
end

function __tellonce_offer
    set -l typed (commandline -opc)
    set -l key (string replace -r '.*/' '' -- $typed[1])
    for word in $typed[2..]
        not string match -q -- '-*' $word; and __tellonce_words "$key $word" >/dev/null; or break
        set key "$key $word"
    end
    set -l found (__tellonce_words "$key $typed[-1]"; or __tellonce_words $key)
    set -l current (commandline -ct)
    string match -q -- '-*' "$current"; or set found (string match -r -- '^[^-\t].*' $found)
    if set -q found[1]
        printf '%s\n' $found
    else
        __fish_complete_path "$current"
    end
end

for program in tellonce pt-mode dashboard
    complete -c $program -f -a '(__tellonce_offer)'
end
