# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154,SC2207
# Bash completion for lockstat. The verbs and options are read from its help.

# _lockstat_list WORDS: completes the last item of a comma-separated list.
_lockstat_list()
{
	local before=${cur%"${cur##*,}"}

	COMPREPLY=($(compgen -P "$before" -W "$1" -- "${cur##*,}"))
}

_lockstat()
{
	local cur prev words cword verbs verb='' i
	local takes_value='@(-[CpuiYLSGFkEIxM]|--cpu|--pid|--tid|--input|--*-filter|--max-stack'

	takes_value+='|--field*|--key|--entries|--interval|--output|--map-nr-entries|--stack-skip'
	takes_value+='|--over|--overhead|--dir|--dir-size|--unit|--container|--since|--until)'
	_init_completion -n : || return
	verbs="help $("$1" --help | sed -n '/^Verbs/,/^$/s/^  \([a-z]*\) .*/\1/p' | xargs)"

	for ((i = 1; i < cword; i++)); do
		# shellcheck disable=SC2053 # it is a pattern
		if [[ ${words[i]} == $takes_value || $verb${words[i]} == @(record-o|catch--prometheus) ]]; then
			((i++))
		elif [[ -z $verb && " $verbs " == *" ${words[i]} "* ]]; then
			verb=${words[i]}
		elif [[ ${words[i]} != @(-*|*.data|*.data.*) && $verb != @(report|diff|stats|top|help) ]]; then
			_command_offset $i
			return
		fi
	done

	case $prev in
	-Y | --type-filter)
		_lockstat_list "spinlock rwlock mutex rwsem semaphore pcpu-sem rt-mutex rwlock-rt
			rcu srcu blocked folio-lock writeback buffer journal work completion socket-lock
			vma-lock io delay rtnl-retry untracked-lock dirty file-lock fuse pipe-full
			socket-full tty-full userfault nfs other" ;;
	-F | --field | -k | --key)
		_lockstat_list "contended wait_total wait_max wait_min avg_wait wait_spin wait_sleep
			failed p50 p90 p99 acquired hold_total hold_max hold_min avg_hold running
			preempted throttled in_io asleep in_lock in_grace handover" ;;
	-p | --pid | --tid)
		_lockstat_list "$(cd /proc && echo [0-9]*)" ;;
	--dir)
		_filedir -d ;;
	-i | --input | --output)
		_filedir ;;
	*)
		if ((i > cword)); then
			[ "$prev" != -o ] || _filedir
		elif [[ $cur == -* ]]; then
			COMPREPLY=($(compgen -W "$("$1" help ${verb:+"$verb"} | grep -o -- '--[a-z][a-z-]*')" \
				-- "$cur"))
		elif [ "$verb" = help ]; then
			COMPREPLY=($(compgen -W "$verbs" -- "$cur"))
		elif [[ $verb == @(report|diff|stats|top) ]]; then
			_filedir
		elif [ -z "$verb" ] && ((cword == 1)); then
			COMPREPLY=($(compgen -W "$verbs" -- "$cur"))
			[ ${#COMPREPLY[@]} != 0 ] || _command_offset 1
		else
			_command_offset "$cword"
			[ "$verb" != explain ] || _filedir data
		fi ;;
	esac
}

complete -F _lockstat lockstat
