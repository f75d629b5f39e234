package reference

import (
	"strconv"
	"strings"
)

// eventClass is a set of the letters of notify-keyspace-events.
type eventClass uint32

// eventLetters has a letter for each bit, in the order that CONFIG GET prints.
// No command here raises d, a, S, T, I or V.
const eventLetters = "g$lshzxetdnocaKEmSTIV"

const (
	eventGeneric eventClass = 1 << iota
	eventString
	eventList
	eventSet
	eventHash
	eventSortedSet
	eventExpired
	eventEvicted
	eventStream
	eventModule
	eventNew
	eventOverwritten
	eventTypeChanged
	eventArray
	onKeyspaceChannel
	onKeyeventChannel
	eventMiss

	eventAll = eventGeneric | eventString | eventList | eventSet | eventHash | eventSortedSet |
		eventExpired | eventEvicted | eventStream | eventModule | eventArray
)

func parseEventClasses(letters string) (classes eventClass, err error) {
	for _, letter := range []byte(letters) {
		switch bit := strings.IndexByte(eventLetters, letter); {
		case letter == 'A':
			classes |= eventAll
		case bit >= 0:
			classes |= 1 << bit
		default:
			return 0, settingError("Invalid event class character. Use 'Ag$lshzxeKEtmdnocaSTIV'.")
		}
	}
	return classes, nil
}

// String leaves out n, o and c beside A, as Redis does, though they stay in force.
func (classes eventClass) String() string {
	var letters []byte
	if classes&eventAll == eventAll {
		letters = append(letters, 'A')
		classes &^= onKeyspaceChannel - 1
	}
	for bit := range len(eventLetters) {
		if classes&(1<<bit) != 0 {
			letters = append(letters, eventLetters[bit])
		}
	}
	return string(letters)
}

func (c *Session) notify(class eventClass, event string, o *object) {
	if c.engine.settings.events&class != 0 {
		c.engine.notify(class, event, o.db, o.name)
	}
}

func (e *Engine) notify(class eventClass, event string, db *database, key string) {
	enabled := e.settings.events
	if enabled&class == 0 {
		return
	}
	if enabled&onKeyspaceChannel != 0 {
		e.publish("__keyspace@"+strconv.Itoa(db.number)+"__:"+key, event)
	}
	if enabled&onKeyeventChannel != 0 {
		e.publish("__keyevent@"+strconv.Itoa(db.number)+"__:"+event, key)
	}
}
