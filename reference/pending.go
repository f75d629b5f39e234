package reference

import "context"

type fieldTimers struct{}
type scripts struct {
	bySHA    map[string]bool
	lifetime context.Context
}

func (*scripts) busy() bool                          { return false }
func (*scripts) kill() []byte                        { return nil }
func (*Session) scriptMayGrow(*command, []byte) bool { return false }
func (*Engine) expireDueFields()                     {}
func (*Engine) startFieldTimers(*object)             {}
func (*Engine) stopFieldTimers(*object)              {}
func hashCommands() []commandSpec                    { return nil }
func hashExpireCommands() []commandSpec              { return nil }
func listCommands() []commandSpec                    { return nil }
func setCommands() []commandSpec                     { return nil }
func sortedSetCommands() []commandSpec               { return nil }
func scriptCommands() []commandSpec                  { return nil }
