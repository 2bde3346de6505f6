package config

import (
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	referenceRow = regexp.MustCompile("(?m)^\\| (`[^|]*)\\|([^|]*)\\|(.*)\\|$")
	inBackticks  = regexp.MustCompile("`([^`]+)`")
)

func TestTheReferenceHasEverySettingWithItsDefault(t *testing.T) {
	page, err := os.ReadFile("../../docs/settings.md")
	if err != nil {
		t.Fatal(err)
	}
	operator, project, _ := strings.Cut(string(page), "\n## A project's settings")
	checkReference(t, operator, Default())
	checkReference(t, project, DefaultProject())
}

func checkReference[T Config | Project](t *testing.T, tables string, defaults T) {
	t.Helper()
	keys := keysOf(reflect.TypeFor[T]())
	undocumented := slices.DeleteFunc(slices.Clone(keys), func(key string) bool {
		_, f := lookUp(reflect.ValueOf(defaults), key)
		return f.fromFile
	})
	for _, row := range referenceRow.FindAllStringSubmatch(tables, -1) {
		for _, name := range inBackticks.FindAllStringSubmatch(row[1], -1) {
			key, stated, meaning := name[1], strings.Trim(row[2], " `"), row[3]
			if !slices.Contains(undocumented, key) {
				t.Errorf("%s is no setting, or has two rows", key)
				continue
			}
			undocumented = slices.DeleteFunc(undocumented, func(other string) bool { return other == key })

			documented := reflect.ValueOf(new(T)).Elem()
			if stated != "" {
				if err := applyVariable(key, key, stated, documented); err != nil {
					t.Error(err)
				}
			}
			got, _ := lookUp(documented, key)
			want, _ := lookUp(reflect.ValueOf(defaults), key)
			if !reflect.DeepEqual(got.Interface(), want.Interface()) && key != "cache_dir" { // which differs by user
				t.Errorf("the default of %s is %v, not %q", key, want, stated)
			}
			if slices.Contains(keys, key+fileSuffix) && !strings.Contains(row[1], "🔒") {
				t.Errorf("%s is not marked as a secret", key)
			}
			for _, inner := range entryKeys(want.Type()) {
				if !strings.Contains(meaning, "`"+inner+"`") {
					t.Errorf("the row of %s does not name its key %s", key, inner)
				}
			}
		}
	}
	for _, key := range undocumented {
		t.Errorf("docs/settings.md has no row for %s", key)
	}
}

// entryKeys returns the keys of the entries of a list or table, if they are sections.
func entryKeys(setting reflect.Type) (keys []string) {
	if isScalar(setting) || setting.Elem().Kind() != reflect.Struct || isScalar(setting.Elem()) {
		return nil
	}
	for key, f := range fieldsOf(setting.Elem()) {
		if !f.fromFile {
			keys = append(keys, key)
		}
	}
	return keys
}
