package spec

import (
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/evictbench/evictbench/internal/redis/resp"
)

const mask = "***"

const (
	// secretName ends the name of a setting, option or variable that holds a secret.
	secretName = `(?i:[\w.-]*(?:pass|password|passwd|passphrase|pwd|pw|auth|secret|token|credential|(?:api|access|secret|private|auth)[_-]?key)s?)`
	shellWord  = `(?:"(?:\\.|[^"])*"?|'[^']*'?|\\.|\S)+`
)

var (
	targetStart = regexp.MustCompile(`^(reference$|spawn:|[\w+]+://|\S+:\d+$)`)

	urlCredentials = regexp.MustCompile(`(?s)^([\w+]+://)?([^:]*:)?.*@`)
	// A whole URL, whose password may look like settings or options, as a signed token does.
	urlWithToken = regexp.MustCompile(`(?s)^([\w+]+://[^:/@?,\[]*:)\d*[^\d/?,#@\s][^@]*(@[^@]*)$`)
	urlOptions   = regexp.MustCompile(`(?s)(://.*?[?#]).*`)
	// A URL that has lost its @host, so that the password stands for the port.
	urlLonePassword = regexp.MustCompile(`(?s)^([\w+]+://[^:/@\[,]*:)\d*[^\d/,@*][^@]*$`)
	// As in host:6379,password=x. Nobody knows where such a password ends.
	secretSetting = regexp.MustCompile(`(?s)((?:^|[,;?&\s])` + secretName + `\s*=).*`)
	// As in a line for redis-cli, pasted whole.
	secretOption = regexp.MustCompile(`(?s)(\s(?:-a|-` + secretName + `)\s+).*`)

	// In a command, each has the secret as its second group.
	commandSecrets = []*regexp.Regexp{
		regexp.MustCompile(`(://[^\s:/@]*:|://)(\S+)(@)`),
		regexp.MustCompile(`('` + secretName + `=)([^']*)()`),
		regexp.MustCompile(`("` + secretName + `=)((?:\\.|[^"])*)()`),
		regexp.MustCompile(`([^\w"'.-]` + secretName + `=)(` + shellWord + `)()`),
		regexp.MustCompile(`(auth-pass["']?\s+\S+\s+)(` + shellWord + `)()`),
		regexp.MustCompile(`((?:^|[\s"'=])-` + secretName + `["']?\s+)(` + shellWord + `)()`),
		// An ACL rule adds or removes a password, or its hash.
		regexp.MustCompile(`(\s'[><#!])([^']*)(')`),
		regexp.MustCompile(`(\s"[><#!])([^"]*)(")`),
		regexp.MustCompile(`(\s\\?[><#!])(` + shellWord + `)()`),
	}
	secretDirective = regexp.MustCompile(`^` + secretName + `$`)
	// How Redis quotes a line that it rejects. The name may be misspelt.
	rejectedSecret = regexp.MustCompile(`(?im)(>>> '\W*[\w-]*(?:pas|aut|user|secret|token)[\w-]*).*$`)
	rejectedRule   = regexp.MustCompile(`(?im)(user declaration|ACL rule|applying operation) '.*'`)
)

// Redact masks any secret in a command-line argument, even a malformed target.
func Redact(arg string) string {
	_, rest := cutName(arg)
	name := strings.TrimSuffix(arg, rest)
	if strings.HasPrefix(rest, spawnScheme) {
		for _, pattern := range commandSecrets {
			rest = pattern.ReplaceAllString(rest, "${1}"+mask+"${3}")
		}
		return name + rest
	}
	rest = urlWithToken.ReplaceAllString(rest, "${1}"+mask+"${2}")
	rest = secretSetting.ReplaceAllString(rest, "${1}"+mask)
	if strings.Contains(rest, ":") && !strings.HasPrefix(rest, "unix:///") {
		rest = urlCredentials.ReplaceAllString(rest, "${1}${2}"+mask+"@")
	}
	for _, pattern := range []*regexp.Regexp{secretOption, urlOptions, urlLonePassword} {
		rest = pattern.ReplaceAllString(rest, "${1}"+mask)
	}
	return name + rest
}

// WithoutSecrets writes a running server's target so that it works as it stands, once its passwords are in the environment.
func (s Spec) WithoutSecrets() string {
	escape := func(user string) string { return strings.ReplaceAll(url.QueryEscape(user), "+", "%20") }
	scheme, rest := "redis", strings.Join(s.Addrs, ",")
	if s.Network == "unix" {
		scheme = "unix"
	} else if s.TLS {
		scheme = "rediss"
	}
	if s.Login.User != "" {
		rest = escape(s.Login.User) + ":@" + rest
	}
	if s.MasterName != "" {
		scheme, rest = scheme+"+sentinel", rest+"/"+s.MasterName
	}
	if s.DB != 0 {
		rest += "/" + strconv.Itoa(s.DB)
	}
	if s.SentinelLogin.User != "" {
		rest += "?sentinel_username=" + escape(s.SentinelLogin.User)
	}
	return scheme + "://" + rest
}

// SecretsIn returns the secrets in a command's words, which the program may print.
func SecretsIn(words []string) (secrets []string) {
	line := resp.JoinWords(words)
	for _, pattern := range commandSecrets {
		for _, match := range pattern.FindAllStringSubmatch(line, -1) {
			secrets = append(secrets, strings.Trim(match[2], `"'`))
		}
	}
	return secrets
}

// RedactOutput masks the secrets in what a server printed, and any in a line of its configuration.
func RedactOutput(output string, secrets []string) string {
	output = rejectedSecret.ReplaceAllString(output, "${1} "+mask+"'")
	output = rejectedRule.ReplaceAllString(output, "${1} '"+mask+"'")
	for _, secret := range secrets {
		if secret != "" {
			output = strings.ReplaceAll(output, secret, mask)
		}
	}
	return output
}

// RedactSetting is a setting's value as an error may show it.
func RedactSetting(name, value string) string {
	if secretDirective.MatchString(name) {
		return mask
	}
	return value
}
