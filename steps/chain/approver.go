package chain

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/signoff-ci/signoff/steps"
)

// ownKeyVariable hands verify the public half of --key, since a flag names a key and does not hold one.
const ownKeyVariable = "SIGNOFF_CHAIN_PUBLIC_KEY"

// pinApprover makes run and verify trust the same approver: the pinned one, else the signer that --key names. Either
// way it comes from the caller, never from the folder.
func (c *chain) pinApprover(ctx context.Context, env steps.Env, plan []*stage) error {
	signer := steps.Signing{Key: c.value("key"), AllowPublicLog: c.value("allow-public-log") == "true", SigningConfig: c.value("signing-config")}
	signer.Withdraw() // before doctor starts its children

	for given, other := range map[string]string{"approver": "public-key", "public-key": "approver"} {
		if c.flags.Changed(given) && !c.flags.Changed(other) {
			return c.flags.Set(other, c.value(given))
		}
	}
	signs := slices.ContainsFunc(plan, func(s *stage) bool { return s.flags.IsRequired("key") })
	if c.pinned() || !signs || signer.Key == "" || !slices.Contains(plan, c.stage("verify")) {
		return nil
	}
	own, err := signer.Load(ctx, env)
	if err != nil {
		return err
	}
	pin := own.Identity().String()
	if !own.Identity().Keyless() {
		pin = "env://" + ownKeyVariable
		pem := "-----BEGIN PUBLIC KEY-----\n" + own.Identity().PublicKey + "\n-----END PUBLIC KEY-----\n"
		if err := os.Setenv(ownKeyVariable, pem); err != nil {
			return err
		}
	}
	return c.flags.Set("public-key", pin)
}

func (c *chain) pinned() bool {
	pinned := false
	c.flags.VisitAll(func(flag *pflag.Flag) {
		pinned = pinned || flag.Changed && (flag.Name == "public-key" || strings.HasPrefix(flag.Name, "certificate-"))
	})
	return pinned
}

func (c *chain) value(name string) string { return c.flags.Lookup(name).Value.String() }
