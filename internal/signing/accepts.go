package signing

// Accepts reports whether what signer signs would verify against id, which may hold patterns.
func (id Identity) Accepts(signer Identity) bool {
	if !id.Keyless() || !signer.Keyless() {
		return id == signer
	}
	return id.Validate() == nil && len(id.differences(signer)) == 0
}
