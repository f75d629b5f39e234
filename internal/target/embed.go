package target

func (t *Target) embed() error {
	return Refusal("this build has no embedded reference engine")
}
