package chunks

import "bytes"

// CountLines counts line ends as an editor does: LF, CRLF and a lone CR.
func CountLines(text []byte) int64 {
	lines := bytes.Count(text, []byte{'\n'})
	for {
		cr := bytes.IndexByte(text, '\r')
		if cr < 0 {
			return int64(lines)
		}
		if text = text[cr+1:]; len(text) == 0 || text[0] != '\n' {
			lines++
		}
	}
}
