package target

import (
	"regexp"
	"strings"
)

const mask = "***"

var (
	urlCredentials = regexp.MustCompile(`(?s)^([\w+]+://)?([^:]*:)?.*@`)
	urlOptions     = regexp.MustCompile(`(?s)(://.*?\?).*`)
	// The value of an option such as --requirepass, or >password in an ACL rule.
	programSecrets = regexp.MustCompile(`((?i:--[\w-]*(?:pass|password|auth))["']?[\s=]+|\s["']?>)("(?:\\.|[^"])*"|'[^']*'|(?:\\.|\S)+)`)
)

// Redact masks any password in a command-line argument, even a malformed target.
func Redact(arg string) string {
	_, rest := cutName(arg)
	name := strings.TrimSuffix(arg, rest)
	if strings.HasPrefix(rest, spawnScheme) {
		return name + programSecrets.ReplaceAllString(rest, "${1}"+mask)
	}
	if strings.Contains(rest, ":") && !strings.HasPrefix(rest, "unix:///") {
		rest = urlCredentials.ReplaceAllString(rest, "${1}${2}"+mask+"@")
	}
	return name + urlOptions.ReplaceAllString(rest, "${1}"+mask)
}
