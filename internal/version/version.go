// Package version tells which build of signoff this is.
package version

import "runtime/debug"

// URI names signoff in the documents it signs. It is an identifier and is never fetched.
const URI = "https://github.com/signoff-ci/signoff"

// release is set by the linker in release builds.
var release string

// String returns the release, else the version that Go recorded for the module, else "devel".
func String() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
