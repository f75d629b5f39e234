package target

import (
	"context"
	"errors"
	"fmt"

	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/target/keyspace"
	"github.com/evictbench/evictbench/internal/target/process"
	"github.com/evictbench/evictbench/internal/target/safety"
)

// checkDedicated holds the server to the user's word that it is the run's alone. Where its keys cannot be seen, that word counts
// for nothing, even if bench started the server: it may be a proxy. The run may then go on as on any other server.
func (t *Target) checkDedicated(ctx context.Context) (unseen bool, err error) {
	const hint = ". With --shared, conform, fuzz, load and run go on without changing settings, and may evict those keys"
	if t.Identity.Replica {
		return false, keyspace.NotDedicated("the server is a replica")
	}
	if t.spec.Embedded || t.spec.Owned() && t.Identity.Cluster {
		return false, nil
	}
	// Until it has loaded, a server shows no keys. One that may be full is sent nothing more than it must be.
	if !t.spec.Owned() && t.Identity.FullDatabase == nil && t.Identity.InfoRefused == nil {
		if err := process.Await(ctx, "load its data", func() bool { return resp.ErrorClass(t.Deployment.Send(ctx, "DBSIZE")) != "LOADING" }); err != nil {
			return false, err
		}
	}
	others, err := t.OtherKeys.Find(ctx)
	if err != nil || others.Risk == "" {
		return false, err
	}
	t.Identity.Opaque = t.OtherKeys.Hidden(ctx)
	switch {
	case others.Unseen && t.Rules.Shared, t.Identity.Opaque && t.spec.Owned():
		return true, nil
	case t.Identity.Opaque:
		others.Risk = "this is a proxy that hides its keys, so the servers behind it may hold some" + hint
	case others.Unseen:
		others.Risk += hint
	}
	return false, keyspace.NotDedicated(others.Risk)
}

// settleRules denies what the server cannot do, or the user has not allowed.
func (t *Target) settleRules(ctx context.Context) (err error) {
	dedicated, unseen := t.Keys.SaidDedicated, false
	if !dedicated {
		t.Identity.Opaque = t.OtherKeys.Hidden(ctx)
	} else if unseen, err = t.checkDedicated(ctx); err != nil {
		return err
	}
	t.Rules.Disposable = t.spec.Owned() && !unseen
	deny := t.Rules.Deny
	switch {
	case t.spec.Program == nil:
		deny("needs a spawn: target", safety.Restart, safety.Reload, safety.HaveReplica)
	case !t.Program.KeepsData():
		deny("needs {dir} in the command, where the data folder goes", safety.Reload, safety.HaveReplica)
	case t.Identity.Cluster:
		deny("needs a server that is not in cluster mode", safety.HaveReplica)
	}
	if refusal := t.Identity.InfoRefused; refusal != nil {
		deny(fmt.Sprintf("the server refused INFO (%v)", refusal), safety.ReadInfo, safety.HaveReplica)
	}
	beyondItsKeys := []safety.Ability{safety.UseWholeServer, safety.ChangeSettings, safety.Restart, safety.Reload, safety.HaveReplica}
	switch {
	case t.Identity.Opaque:
		deny("needs the server itself, not a proxy that hides its keys", beyondItsKeys...)
	case unseen:
		deny("needs a server that shows that it holds no keys", beyondItsKeys...)
	case !dedicated:
		deny("needs --dedicated", safety.UseWholeServer, safety.ChangeSettings)
	default:
		_, err = t.Settings.Get(ctx, "maxmemory")
		if !resp.IsServerError(err) {
			return err
		}
		if !errors.Is(err, ErrNoSetting) { // it may have others
			deny(fmt.Sprintf("the server refused %v", err), safety.ChangeSettings)
		}
	}
	return nil
}

// warden applies the rules to each command of the run, and notes what Close will have to undo.
type warden struct{ target *Target }

func (w warden) Admit(ctx context.Context, args []string) error {
	t := w.target
	if err := t.Rules.Permits(args); err != nil {
		return err
	}
	command, subcommand := safety.CommandName(args)
	switch {
	case command == "CONFIG" && subcommand == "SET":
		return t.Settings.rememberAll(ctx, args[2:])
	case t.Keys.AreFlushed():
		return nil
	case !t.Rules.Disposable && (command == "FLUSHALL" || command == "FLUSHDB" || command == "SWAPDB"):
		// Someone may have begun to use the server since Open found it empty.
		return t.OtherKeys.CheckNone(ctx)
	}
	t.Keys.Note(ctx, command, args[1:])
	return nil
}

func (w warden) Detached() {
	if t := w.target; !t.Rules.Disposable {
		t.Keys.NoteUnseen(context.Background())
	}
}
