package target

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"
)

const (
	// Reference is the target that names the embedded reference engine.
	Reference = "reference"

	spawnScheme         = "spawn:"
	defaultPort         = "6379"
	defaultSentinelPort = "26379"
	passwordVariable    = "REDISCLI_AUTH"
)

// Spec is a parsed target. Printing one never shows its password.
type Spec struct {
	name  string // chosen with NAME=, or empty
	shown string

	embedded bool
	program  []string // for spawn:

	network    string
	addrs      []string // one server, or the Sentinels
	masterName string   // for Sentinel
	tls        bool
	db         int

	user, password  string
	passwordFromEnv bool
}

func (s Spec) String() string { return s.shown }

// owned reports whether the server lives only for this run.
func (s Spec) owned() bool { return s.embedded || s.program != nil }

// Parse reads a target as it is given on the command line.
func Parse(arg string) (Spec, error) {
	var spec Spec
	spec.name, arg = cutName(arg)
	spec.shown = Redact(arg)

	var err error
	switch {
	case arg == Reference:
		spec.embedded = true
	case strings.HasPrefix(arg, spawnScheme):
		err = spec.parseProgram(strings.TrimPrefix(arg, spawnScheme))
	case strings.Contains(arg, "://"):
		err = spec.parseURL(arg)
	case strings.Contains(arg, "@"):
		err = errors.New("a user or password needs a URL, as in redis://user:password@host:port")
	case !strings.Contains(arg, ":"):
		err = errors.New("want reference, HOST:PORT, redis://HOST, unix://PATH or spawn:PROGRAM")
	default:
		err = spec.addAddress(arg, "")
	}
	if err != nil {
		return Spec{}, Refusef("bad target %q: %v", spec.shown, err)
	}
	if spec.password == "" && !spec.owned() {
		spec.password, spec.passwordFromEnv = os.Getenv(passwordVariable), true
	}
	return spec, nil
}

func cutName(arg string) (name, rest string) {
	if name, rest, ok := strings.Cut(arg, "="); ok && !strings.ContainsAny(name, ":@") {
		return name, rest
	}
	return "", arg
}

func (s *Spec) parseURL(arg string) error {
	scheme, rest, _ := strings.Cut(arg, "://")
	scheme, sentinel := strings.CutSuffix(strings.ToLower(scheme), "+sentinel")
	// Credentials end at the last @, so that a password works with or without
	// percent-encoding. net/url would quote a part of it in its errors.
	if at := strings.LastIndex(rest, "@"); at >= 0 && !strings.HasPrefix(rest, "/") {
		s.setCredentials(rest[:at])
		rest = rest[at+1:]
	}
	if strings.Contains(rest, "?") {
		return errors.New("a URL takes no ?options")
	}
	switch scheme {
	case "unix":
		if s.network, s.addrs = "unix", []string{rest}; rest == "" || sentinel {
			return errors.New("want unix://PATH")
		}
		return nil
	case "rediss", "valkeys":
		s.tls = true
	case "redis", "valkey":
	default:
		return errors.New("the scheme must be redis, rediss, valkey, valkeys, redis+sentinel, rediss+sentinel or unix")
	}

	hosts, db, _ := strings.Cut(rest, "/")
	if !sentinel {
		return errors.Join(s.addAddress(hosts, defaultPort), s.setDB(db))
	}
	if s.masterName, db, _ = strings.Cut(db, "/"); s.masterName == "" {
		return errors.New("name the master, as in redis+sentinel://host:26379/mymaster")
	}
	for host := range strings.SplitSeq(hosts, ",") {
		if err := s.addAddress(host, defaultSentinelPort); err != nil {
			return err
		}
	}
	return s.setDB(db)
}

// setCredentials takes a lone word as the password, as redis-cli does.
func (s *Spec) setCredentials(credentials string) {
	user, password, ok := strings.Cut(credentials, ":")
	if !ok {
		user, password = "", credentials
	}
	s.user, s.password = percentDecode(user), percentDecode(password)
}

func percentDecode(s string) string {
	if decoded, err := url.PathUnescape(s); err == nil {
		return decoded
	}
	return s
}

func (s *Spec) addAddress(addr, fallbackPort string) error {
	host, port, err := net.SplitHostPort(addr)
	if err != nil {
		if host, port, err = net.SplitHostPort(addr + ":" + fallbackPort); err != nil {
			return errors.New("want HOST:PORT, with an IPv6 address in brackets")
		}
	}
	if host == "" {
		return errors.New("the host is missing")
	}
	if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 {
		return errors.New("the port must be a number from 1 to 65535")
	}
	s.network, s.addrs = "tcp", append(s.addrs, net.JoinHostPort(host, port))
	return nil
}

func (s *Spec) setDB(db string) error {
	if db = strings.TrimSuffix(db, "/"); db == "" {
		return nil
	}
	n, err := strconv.ParseUint(db, 10, 31)
	if err != nil {
		return fmt.Errorf("the database must be a number, not %q", db)
	}
	s.db = int(n)
	return nil
}
