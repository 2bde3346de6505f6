package llm

import (
	"math/bits"

	"pitcrew/parsers/lazy"
)

// truncated reports a clear sign that the server dropped a part of the prompt
// without saying so, as Ollama does. The only evidence is the number of tokens
// that it claims to have read: impossibly few, or just the size of a window.
// Gateways count in their own ways, so an unknown server must show both signs.
func truncated(messages []Message, read int, ollama bool) bool {
	if read <= 0 {
		return false
	}
	window := 1 << bits.Len(uint(read-1))
	full := window >= 2048 && window-read <= 1
	if ollama {
		return full || tooFew(messages, read)
	}
	return full && tooFew(messages, read)
}

// Tokenizers split text at about these places before they split it further, so
// there are at least as many tokens as pieces. Counting characters instead would
// mistake rulers and indentation for lost text.
var piece = lazy.Regexp(`[^\pL\pN\n]?[\pL\pM]+|\pN{1,3}|[^\s\pL\pN]+`)

// tooFew leaves a margin of a quarter for tokenizers that join more.
func tooFew(messages []Message, read int) bool {
	pieces := 0
	for _, m := range messages {
		pieces += len(piece().FindAllStringIndex(m.Text, -1))
	}
	return read < pieces*3/4
}
