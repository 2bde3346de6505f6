package textfile

import "testing"

func TestDecode(t *testing.T) {
	for data, want := range map[string]string{
		"":                             "",
		"я\r\n":                        "я\r\n",
		"\ufeffя\r\n":                  "я\r\n",
		"\xff\xfe\x4f\x04\r\x00\n\x00": "я\r\n",
		"\xfe\xff\x04\x4f\x00\r\x00\n": "я\r\n",
		"\xff\xfea\x00b":               "a\ufffd",
		"caf\xe9":                      "caf\ufffd",
	} {
		if got := Decode([]byte(data)); got != want {
			t.Errorf("%q: got %q, want %q", data, got, want)
		}
	}
}
