// Package bootscript reads and edits the taints in the cloud-init script of an OKE node. Oracle's pools have no
// taints, but its init script passes --kubelet-extra-args on to the kubelet.
package bootscript

import (
	"cmp"
	"regexp"
	"strings"
)

// Hint says what a script needs in order to take taints.
const Hint = `run Oracle's script once, on a line that is just "bash /var/run/oke-init.sh", ` +
	`with or without --kubelet-extra-args "..."`

// stock does what Oracle's own script does, which any other replaces. It runs on the node.
const stock = `#!/bin/bash
set -euo pipefail
curl --fail --silent --show-error --retry 5 --header "Authorization: Bearer Oracle" \
  http://169.254.169.254/opc/v2/instance/metadata/oke_init_script | base64 --decode >/var/run/oke-init.sh
bash /var/run/oke-init.sh
`

const (
	extraArgs = ` --kubelet-extra-args "`
	flag      = "--register-with-taints"
	taint     = `[\w./-]+(?:=[\w.-]*)?:(?:NoSchedule|PreferNoSchedule|NoExecute)`
)

var (
	// call matches the line that runs Oracle's script: the command, and then the kubelet's arguments, if any.
	call = regexp.MustCompile(`(?m)^([ \t]*(?:- )?(?:sudo )?(?:/bin/)?bash \S*oke-init\.sh)` +
		`(?:` + extraArgs + `([^"\n]+)")?[ \t]*\r?$`)
	registration = regexp.MustCompile(`(?:^| )` + flag + `=(` + taint + `(?:,` + taint + `)*)(?: |$)`)
)

// MentionsTaints reports whether a script seems to register taints, in whatever way.
func MentionsTaints(script string) bool { return strings.Contains(script, flag) }

// TakesTaints reports whether Join can give a script taints.
func TakesTaints(script string) bool {
	return script == "" || len(call.FindAllString(script, 2)) == 1 && !MentionsTaints(script)
}

// Join returns a script that registers taints, each written key=value:effect. No script stands for Oracle's own.
// It fails unless the script TakesTaints, or there are none.
func Join(script string, taints []string) (joined string, ok bool) {
	if len(taints) == 0 || !TakesTaints(script) {
		return script, len(taints) == 0
	}
	return withArguments(cmp.Or(script, stock), func(others string) string {
		return words(flag+"="+strings.Join(taints, ","), others)
	}), true
}

// Split undoes Join. Taints that a script registers in another way stay in it.
func Split(joined string) (script string, taints []string) {
	if len(call.FindAllString(joined, 2)) != 1 || strings.Count(joined, flag) != 1 {
		return joined, nil
	}
	script = withArguments(joined, func(arguments string) string {
		at := registration.FindStringSubmatchIndex(arguments)
		if at == nil {
			return arguments
		}
		taints = strings.Split(arguments[at[2]:at[3]], ",")
		return words(arguments[:at[0]], arguments[at[1]:])
	})
	if script == stock {
		script = ""
	}
	return script, taints
}

// withArguments edits the kubelet's arguments in a script that has one call.
func withArguments(script string, edit func(string) string) string {
	at := call.FindStringSubmatchIndex(script)
	command, arguments, rest := script[:at[3]], "", script[at[3]:]
	if at[4] >= 0 {
		arguments, rest = script[at[4]:at[5]], script[at[5]+len(`"`):]
	}
	if arguments = edit(arguments); arguments == "" {
		return command + rest
	}
	return command + extraArgs + arguments + `"` + rest
}

func words(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + " " + second
}
