package config

import (
	"net/url"
	"reflect"
)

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
