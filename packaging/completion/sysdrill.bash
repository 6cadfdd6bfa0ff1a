# bash completion for sysdrill. The program itself lists the options, chisels and fields.
# shellcheck shell=bash

# _sysdrill_offer PREFIX TYPED CANDIDATES
_sysdrill_offer() {
    mapfile -t COMPREPLY < <(compgen -P "$1" -W "$3" -- "$2")
}

_sysdrill() {
    local program current=$2 previous=$3 at value
    program=$(realpath -- "$(type -P -- "${1/#\~/$HOME}")") || return
    COMPREPLY=()

    for ((at = 1; at < COMP_CWORD; at++)); do
        [[ ${COMP_WORDS[at]} == --run ]] || continue
        if ((at + 1 == COMP_CWORD)); then
            mapfile -t COMPREPLY < <(compgen -c -- "$current")
        else
            compopt -o default 2>/dev/null
        fi
        return 0
    done

    # Bash splits words at "=", and what follows one is a value.
    [[ $previous == = || ${COMP_WORDS[COMP_CWORD]} == = ]] && return 0
    value=$("$program" --list-options |
        awk -F '\t' -v word="$previous" '$5 == 0 && (word == "-" $2 || word == "--" $3) { print $4 }')
    case $previous:$value in
    -c:* | --chisel:* | -i:* | --chisel-info:*)
        # Listing runs the top of each script that it finds, so it is kept away from this folder's.
        _sysdrill_offer "" "$current" "$(cd / && "$program" -cl | awk '/^[A-Za-z0-9_.-]+  / { print $1 }')"
        compopt -o default 2>/dev/null
        ;;
    --view:*) _sysdrill_offer "" "$current" "$(cd / && "$program" --list-views | awk '{ print $1 }')" ;;
    *:FILE | *:PATH) compopt -o default 2>/dev/null ;;
    *:*\|*) _sysdrill_offer "" "$current" "${value//|/ }" ;;
    *: | *:FORMAT)
        if [[ $current == -* ]]; then
            _sysdrill_offer "" "$current" \
                "$("$program" --list-options | awk -F '\t' '$2 { print "-" $2 } $3 { print "--" $3 }')"
        else
            local name=${current##*[^a-z0-9_.]}
            _sysdrill_offer "${current%"$name"}" "$name" "$("$program" -l | awk '/^[a-z0-9]+\./ { print $1 }')"
            compopt -o nospace 2>/dev/null
        fi
        ;;
    esac
    return 0
}

complete -F _sysdrill sysdrill
