package config

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/sirupsen/logrus"

	"source-sqs/internal/aws/connect"
	"source-sqs/internal/schema"
	"source-sqs/internal/secret"
	"source-sqs/spec"
)

// credentialField matches the options that are read again, by their paths within a sink, the dlq or credentials.
var credentialField = regexp.MustCompile(`^(url|username|password|token|headers\..+|oauth2\.client_(id|secret)|sts_external_id|aws_(access_key_id|secret_access_key|session_token))$`)

// A fileField is a value in which a ${file:PATH} was filled in.
type fileField struct {
	path            schema.Path
	file            string // in which it is written
	written, loaded string
}

// keepSecretFiles gives each part of the file that signs in the means to read its credentials again.
func (l *loader) keepSecretFiles(f *File) {
	f.KeyFiles = l.secretFiles("credentials")
	f.Sink.SecretFiles = l.secretFiles("sink")
	for i := range f.Sinks {
		f.Sinks[i].SecretFiles = l.secretFiles(f.SinkPath(i)...)
	}
	if f.DLQ.ExternalID != "" {
		f.DLQ.SecretFiles = l.secretFiles("dlq")
	}
	for _, field := range l.fileFields {
		if p := field.path; len(p) == 3 && p[0] == "bindings" && p[2] == "externalId" {
			i, _ := strconv.Atoi(p[1]) // an index
			if f.ExternalIDFiles == nil {
				f.ExternalIDFiles = connect.ExternalIDFiles{}
			}
			role := connect.RoleID{ARN: f.Bindings[i].RoleARN, ExternalID: f.Bindings[i].ExternalID}
			f.ExternalIDFiles[role] = secret.NewFiles(map[string]secret.Field{connect.ExternalIDField: field.secret(l.getenv)})
		}
	}
}

func (l *loader) secretFiles(owner ...string) *secret.Files {
	fields := map[string]secret.Field{}
	for _, f := range l.fileFields {
		if len(f.path) <= len(owner) || !slices.Equal(f.path[:len(owner)], owner) {
			continue
		}
		if name := strings.Join(f.path[len(owner):], "."); credentialField.MatchString(name) {
			fields[name] = f.secret(l.getenv)
		}
	}
	return secret.NewFiles(fields)
}

func (f fileField) secret(getenv func(string) string) secret.Field {
	return secret.Field{Label: f.path.String(), Loaded: f.loaded, Read: func() (string, error) { return f.reread(getenv) }}
}

// reread refuses a new value that could not be sent, since no server would then refuse it.
func (f fileField) reread(getenv func(string) string) (string, error) {
	value, err := (&loader{getenv: getenv, rereading: true}).expand(f.written, f.file)
	if err != nil || value == f.loaded {
		return value, err
	}
	if strings.ContainsFunc(value, unicode.IsControl) {
		err = errors.New("has a line break or a control character: remove it")
	}
	spec.Secret(value).Check(func(_, text string) { err = errors.New(text) })
	return value, err
}

// LogSecretFiles has log told what comes of reading a secret's file again.
func (f File) LogSecretFiles(log *logrus.Logger) {
	f.KeyFiles.LogTo(log)
	f.DLQ.SecretFiles.LogTo(log)
	for _, files := range f.ExternalIDFiles {
		files.LogTo(log)
	}
	for _, s := range f.AllSinks() {
		s.SecretFiles.LogTo(log)
	}
}

// Latest returns the sink with the credentials that were last read from its files.
// Its URL has not been checked, and may name another server.
func (s Sink) Latest() Sink {
	files := s.SecretFiles
	s.URL = secret.Latest(files, "url", s.URL)
	s.Username = secret.Latest(files, "username", s.Username)
	s.Password = secret.Latest(files, "password", s.Password)
	s.Token = secret.Latest(files, "token", s.Token)
	s.OAuth2.ClientID = secret.Latest(files, "oauth2.client_id", s.OAuth2.ClientID)
	s.OAuth2.ClientSecret = secret.Latest(files, "oauth2.client_secret", s.OAuth2.ClientSecret)
	s.Headers = maps.Clone(s.Headers)
	for name, value := range s.Headers {
		s.Headers[name] = secret.Latest(files, "headers."+name, value)
	}
	return s
}
