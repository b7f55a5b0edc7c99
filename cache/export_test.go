package cache

const (
	Block     = block
	TouchStep = touchStep
)

var (
	Seal               = seal
	EncodeActionResult = encodeActionResult
	DecodeActionResult = decodeActionResult
)

// Files lists the files of the entries.
func (d *Disk) Files() (paths []string) {
	list, _ := d.entries()
	for _, e := range list {
		paths = append(paths, e.path)
	}
	return paths
}
