package steps

import (
	"os"
	"sync"
)

// The variables that hold a means to sign, besides the one that --key names.
const (
	PasswordVariable     = "COSIGN_PASSWORD"
	tokenVariable        = "SIGSTORE_ID_TOKEN"
	tokenURLVariable     = "ACTIONS_ID_TOKEN_REQUEST_URL"
	tokenRequestVariable = "ACTIONS_ID_TOKEN_REQUEST_TOKEN"
)

// withdrawn holds the values of the variables that were taken out of the environment, by name.
var withdrawn sync.Map

// WithdrawSecrets takes the key password, the OIDC variables and the named ones out of the process's environment, so
// that no child inherits them: not a container engine, a credential helper or the agent. Steps in this process can
// still use them. [Signing.Load] calls it; a step that signs must therefore load its signer before it starts a child.
func WithdrawSecrets(names ...string) {
	for _, name := range append(names, PasswordVariable, tokenVariable, tokenURLVariable, tokenRequestVariable) {
		if value, ok := os.LookupEnv(name); ok {
			withdrawn.Store(name, value)
			_ = os.Unsetenv(name) // cannot fail on Unix
		}
	}
}

// variable is [os.Getenv] for a variable that may have been withdrawn.
func variable(name string) string {
	if value, ok := os.LookupEnv(name); ok {
		return value
	}
	stored, _ := withdrawn.Load(name)
	value, _ := stored.(string)
	return value
}

// KeyPassword returns the password for private keys, which may be empty.
func KeyPassword() string { return variable(PasswordVariable) }
