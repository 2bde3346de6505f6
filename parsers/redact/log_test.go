package redact_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pitcrew/parsers/redact"
)

// buildLog makes up about size bytes of a build's output, in which no secret stands.
func buildLog(size int) string {
	f := newFaker(8)
	var b strings.Builder
	for n := 0; b.Len() < size; n++ {
		fmt.Fprintf(&b, f.pick(
			"   Compiling %s v0.%d.1\n", "--- PASS: TestOrder/%s_%d (0.01s)\n", "npm http fetch GET 200 https://registry.corp.example/%s %dms\n",
			"gcc -O2 -Wall -Iinclude -c src/%s.c -o build/obj%d.o\n", "src/%s.cpp:%d:9: warning: unused variable 'count' [-Wunused-variable]\n",
			"\tat com.shop.%s.Service.handle(Service.java:%d)\n", "added @shop/%s@1.%d.0\n", "INFO request served path=/%s status=200 bytes=%d\n",
		), f.word(), n)
	}
	return b.String()
}

func TestLogRemembersWhatWasNamedOutsideTheExcerpt(t *testing.T) {
	t.Parallel()
	filler := buildLog(300 << 10)
	for _, template := range []string{
		"+ export DEPLOY_TOKEN=‹hex›", "DB_PASS=‹word›", "SMTP_PASSWORD=‹lower›", "+ GH_PAT=‹hex›", `{"client_secret": "‹uuid›"}`,
		`{"body":"{\"password\":\"‹pw›\"}"}`, "git clone https://ci:‹pw›@git.corp.example/a.git", "> Authorization: Bearer ‹hex›",
		"+ mysql -uroot -p‹pw› shop", "+ docker login -u ci -p ‹pw› registry", "+ curl -u ci:‹pw› https://api", "+ sshpass -p ‹word› ssh web1",
		"+ echo ‹pw› | docker login --password-stdin", "- name: DB_PASSWORD\n  value: ‹pw›", "-----BEGIN PRIVATE KEY-----\n‹line›\n",
		"kind: Secret\ndata:\n  dsn: ‹b64›", "<password>‹pw›</password>", "+ SIGNING_KEY=‹hex64›", "DB_PW=‹pw›", "NEXUS_PSW=‹pw›",
		"+ HASH_SALT=‹hex›", "['mysql', '-uroot', '-p‹pw›']",
	} {
		for offset := range 2 { // the sieve reads every other position
			naming, secrets := newFaker(9).fill(template)
			excerpt := []string{"rejected " + secrets[0] + " twice", "", "end"}
			log := plain.Log()
			for chunk := range slices.Chunk([]byte(filler[:1000+offset]+"\n"+naming+"\n"+filler), 1009) {
				log.Learn(chunk)
			}
			if got, want := log.Lines(excerpt), []string{"rejected [REDACTED] twice", "", "end"}; !slices.Equal(got, want) {
				t.Errorf("after %q: got %q", naming, got)
			}
		}
	}
}

func TestLogLearnsAcrossItsWindows(t *testing.T) {
	t.Parallel()
	naming, secrets := newFaker(10).fill("\nAPI_TOKEN=‹hex›\n")
	filler := buildLog(257 << 10)
	for before := 256<<10 - len(naming); before <= 256<<10; before += 3 {
		log := plain.Log()
		log.Learn([]byte(filler[:before] + naming + "done\n"))
		if got := log.Lines(secrets); got[0] != redact.Mark {
			t.Errorf("named at byte %d: got %q", before, got)
		}
	}
}

func TestLogRecognisesPieces(t *testing.T) {
	t.Parallel()
	naming, secrets := newFaker(11).fill("TOKEN=‹hex64›\nPOSTGRES_PASSWORD=postgres\n")
	log, token := plain.Log(), secrets[0]
	log.Learn([]byte(naming))
	got := log.Lines([]string{"got " + token[:20], token[20:] + " instead", "got " + token[:7] + "...", "postgres is down"})
	if want := []string{"got [REDACTED]", "[REDACTED] instead", "got [REDACTED]...", "postgres is down"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFullLogKeepsTheFirstAndLastSecrets(t *testing.T) {
	t.Parallel()
	f, log := newFaker(12), plain.Log()
	values := make([]string, 30000)
	for i := range values {
		values[i] = f.value("hex")
		log.Learn([]byte("TOKEN=" + values[i] + "\n"))
	}
	middle := values[len(values)/3]
	if got, want := log.Lines([]string{values[0], middle, values[len(values)-1]}), []string{redact.Mark, middle, redact.Mark}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func BenchmarkLearn(b *testing.B) {
	text := []byte(buildLog(4 << 20))
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		plain.Log().Learn(text)
	}
}

func BenchmarkText(b *testing.B) {
	leaks, _ := newFaker(13).fill(strings.Join(templates(b, "leaks.txt"), "\n"))
	for _, input := range []struct{ name, text string }{{"excerpt", buildLog(10000)}, {"leaks", leaks}} {
		b.Run(input.name, func(b *testing.B) {
			b.SetBytes(int64(len(input.text)))
			for b.Loop() {
				plain.Text(input.text)
			}
		})
	}
}

// BenchmarkRepeated shows that text made to set rules off again and again costs linear time: the
// rate is the same at both sizes.
func BenchmarkRepeated(b *testing.B) {
	for _, unit := range []string{"password=", "token ", "a@", "://a:b@", "mysql ", "kind: Secret\n", `\"`, "key: {\n", "/hooks", "-----BEGIN PRIVATE KEY-----\n"} {
		for _, size := range []int{50 << 10, 500 << 10} {
			text := strings.Repeat(unit, size/len(unit))
			b.Run(fmt.Sprintf("%.8q/%d", unit, size), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					plain.Text(text)
				}
			})
		}
	}
}
