package source

// Files returns the URIs of the files that t reads.
func Files(t Table) []string {
	opened, ok := t.(*table)
	if !ok {
		return nil
	}
	uris := make([]string, len(opened.files))
	for i, f := range opened.files {
		uris[i] = f.fs.URI(f.Path)
	}
	return uris
}
