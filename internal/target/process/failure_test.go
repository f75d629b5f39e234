package process

import (
	"errors"
	"strings"
	"testing"
)

const goStack = "\ngoroutine 1 [running]:\nmain.main()\n\t/src/main.go:9 +0x25"

func TestAFailedStartIsToldByItsError(t *testing.T) {
	for want, output := range map[string]string{
		"flag provided but not defined: -limit":             "flag provided but not defined: -limit\nUsage of ./server:\n  -port int\n    \tan error if it is taken (default 6379)",
		"Error: unknown flag: --limit":                      "Error: unknown flag: --limit\nUsage:\n  server [flags]\n\nFlags:\n      --port int   the port\n\nUse \"server help\" for more.",
		"server.py: error: unrecognized arguments: --limit": "usage: server.py [-h] [--port PORT]\n                 [--dir DIR]\nserver.py: error: unrecognized arguments: --limit",
		"error: unexpected argument '--limit' found":        "error: unexpected argument '--limit' found\n\n  tip: use '-- --limit'\n\nUsage: server [OPTIONS]\n\nFor more information, try '--help'.",
		"panic: the limit needs a unit":                     "starting\npanic: the limit needs a unit\n" + goStack,
		"the limit needs a unit":                            "the limit needs a unit\n" + goStack,
		"FATAL no such folder":                              "FATAL no such folder\nmain.main\n\t/src/main.go:9\nruntime.main\n\t/go/proc.go:250",
		"ValueError: bad size": "Traceback (most recent call last):\n  File \"s.py\", line 1\n    a()\nKeyError: 1\n\nDuring handling of the above exception, another exception occurred:\n\n" +
			"Traceback (most recent call last):\n  File \"s.py\", line 3, in <module>\n    main()\nValueError: bad size",
		"thread 'main' panicked at src/main.rs:2:5: bad size":  "thread 'main' panicked at src/main.rs:2:5:\nbad size\nstack backtrace:\n   0: rust_begin_unwind\nnote: Some details are omitted.",
		`Exception in thread "main" java.lang.Error: bad size`: "Exception in thread \"main\" java.lang.Error: bad size\n\tat Main.a(Main.java:3)\n\tat Main.main(Main.java:1)",
		"*** FATAL CONFIG FILE ERROR (Redis 6.2.6) *** Reading the configuration file, at line 3 >>> 'bogus \"1\"' Bad directive": "\n*** FATAL CONFIG FILE ERROR (Redis 6.2.6) ***\n" +
			"Reading the configuration file, at line 3\n>>> 'bogus \"1\"'\nBad directive",
		"# >>> 'bogus 1' # Module Configuration detected: aborting": "# WARNING a save may fail\n# Unresolved Configuration(s) Detected:\n# >>> 'bogus 1'\n# Module Configuration detected: aborting",
		"Failed to load config. Error: not an integer":              "WARNING: No config file specified\nFailed to load config. Error: not an integer",
		"cannot open the log closing bye":                           "cannot open the log\nflushing\nclosing\nbye",
	} {
		if got := startupFailure(strings.Split(output, "\n")).Error(); got != "it exited without listening: "+want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if err := startupFailure([]string{"Usage: server", "  -p  the port"}); !strings.Contains(err.Error(), "only its usage") {
		t.Errorf("a usage text alone gives %v", err)
	}
	if err := startupFailure(strings.Split("panic: bind: address already in use\n"+goStack, "\n")); !errors.Is(err, ErrPortTaken) {
		t.Errorf("a taken port gives %v", err)
	}
}
