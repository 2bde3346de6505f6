package setup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"pitcrew/parsers/textfile"
)

// saved returns the secrets that an earlier run has left under name.
func (s *Setup) saved(name string) ([]string, error) {
	data, err := os.ReadFile(filepath.Join(s.Secrets, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return strings.Fields(textfile.Decode(data)), err
}

// save writes the secrets of a setting where only this user, and no commit, gets at them.
func (s *Setup) save(section, name string, secrets ...string) error {
	if s.DryRun {
		return nil
	}
	file, err := filepath.Abs(filepath.Join(s.Secrets, name))
	if _, missing := os.Stat(s.Secrets); err == nil && missing != nil {
		err = errors.Join(os.MkdirAll(s.Secrets, 0o700), os.WriteFile(filepath.Join(s.Secrets, ".gitignore"), []byte("*\n"), 0o600))
	}
	if err == nil {
		err = os.WriteFile(file, []byte(strings.Join(secrets, "\n")+"\n"), 0o600)
	}
	if err != nil {
		return fmt.Errorf("save %s.%s; name another folder with --secrets: %w", section, name, err)
	}
	s.settings = append(s.settings, fmt.Sprintf("%s:\n  %s_file: %q", section, name, file))
	return nil
}
