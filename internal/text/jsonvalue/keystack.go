package jsonvalue

// keyStack finds repeated keys in objects that have no node to remember them.
// It holds the first keys of every object that is open.
type keyStack struct {
	names []byte
	ends  []int
}

// keyFrame is one open object.
type keyFrame struct {
	first, start int
	// many takes over where comparing with each earlier key would cost more.
	many map[string]struct{}
}

const fewKeys = 32

func (k *keyStack) open() keyFrame { return keyFrame{first: len(k.ends), start: len(k.names)} }

func (k *keyStack) close(f keyFrame) { k.ends, k.names = k.ends[:f.first], k.names[:f.start] }

// add reports whether the name is new to the innermost open object.
func (k *keyStack) add(f *keyFrame, name []byte) bool {
	start, ends := f.start, k.ends[f.first:]
	for _, end := range ends {
		if string(k.names[start:end]) == string(name) {
			return false
		}
		start = end
	}
	if len(ends) < fewKeys {
		k.names = append(k.names, name...)
		k.ends = append(k.ends, len(k.names))
		return true
	}
	if f.many == nil {
		f.many = map[string]struct{}{}
	}
	before := len(f.many)
	f.many[string(name)] = struct{}{}
	return len(f.many) > before
}
