package config

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/url"
	"reflect"
	"regexp"
	"strings"
)

// Admits reports whether a caller has given the secret, in a time that tells neither
// its content nor its length. One that is not set admits nobody.
func (s Secret) Admits(given string) bool {
	want, got := sha256.Sum256([]byte(s)), sha256.Sum256([]byte(given))
	return s != "" && subtle.ConstantTimeCompare(want[:], got[:]) == 1
}

// AdmitsCommand reports whether token is that of one of the slash commands.
func (m Mattermost) AdmitsCommand(token string) (admitted bool) {
	for _, known := range m.CommandTokens {
		admitted = known.Admits(token) || admitted
	}
	return admitted
}

// Misquoted reports whether a database's URL is broken by its password. A driver would
// take pieces of that for the host or the database, and quote them in its error.
func (s Secret) Misquoted() bool {
	password := regexp.MustCompile(`^[\w+]+://[^/?#@:]*:([^?]*(?:\?[^=]*)?)@`).FindStringSubmatch(string(s))
	if password == nil {
		return false
	}
	_, err := url.PathUnescape(password[1])
	return err != nil || strings.ContainsAny(password[1], "/?# ")
}

const misquoted = "has a password with characters that mean something in a URL. " +
	"Percent-encode them: %2F for /, %3F for ?, %23 for #, %25 for %, %40 for @, %20 for a space"

// Secrets returns Pitcrew's own credentials, for the redactor.
func (c Config) Secrets() []string {
	// Of a database's address, only the password is secret.
	c.Database.URL, c.Mongo.URL = password(c.Database.URL), password(c.Mongo.URL)
	return secretsIn(reflect.ValueOf(c))
}

func password(address Secret) Secret {
	parsed, err := url.Parse(string(address))
	if err != nil {
		return address
	}
	if password, set := parsed.User.Password(); set {
		return Secret(password)
	}
	return Secret(parsed.Query().Get("password"))
}

// secretsIn goes by type, so that a new setting cannot be forgotten.
func secretsIn(value reflect.Value) (secrets []string) {
	switch {
	case value.Type() == reflect.TypeFor[Secret]() && value.String() != "":
		return []string{value.String()}
	case isScalar(value.Type()):
	case value.Kind() == reflect.Struct:
		for _, field := range value.Fields() {
			secrets = append(secrets, secretsIn(field)...)
		}
	default:
		for _, item := range value.Seq2() {
			secrets = append(secrets, secretsIn(item)...)
		}
	}
	return secrets
}
