package axes_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pitcrew/internal/git"
	"pitcrew/reviewer/axes"
)

type files map[string]string

// revisions is a repository in which a blob's id is its content.
type revisions map[string]files

func (r revisions) Files(_ context.Context, revision string) (list []git.File, err error) {
	for name, content := range r[revision] {
		list = append(list, git.File{Path: name, Mode: git.Regular, Blob: content, Size: int64(len(content))})
	}
	return list, nil
}

func (revisions) ReadBlobs(_ context.Context, ids []string, visit func(string, []byte) error) error {
	for _, id := range ids {
		if err := visit(id, []byte(id)); err != nil {
			return err
		}
	}
	return nil
}

var _ axes.Repo = (*git.Repo)(nil)

// expect takes no verdict to mean that the axis does not apply.
func expect(t *testing.T, got axes.Result, applies bool, verdict axes.Verdict, reason string) {
	t.Helper()
	if applies != (verdict != "") || applies && got.Verdict != verdict || !strings.Contains(strings.Join(got.Reasons, "\n"), reason) {
		t.Errorf("got %q (applies: %v), want %q with %q", got, applies, verdict, reason)
	}
}

const shop = `openapi: 3.0.3
info: {title: Shop, version: "1"}
paths:
  /orders/{id}:
    get:
      parameters:
        - {name: id, in: path, required: true, schema: {type: string}}
        - {name: expand, in: query, required: false, schema: {type: string, enum: [items, buyer]}}
      responses:
        200:
          description: The order
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Order"}
components:
  schemas:
    Order: {type: object, required: [total], properties: {total: {type: integer}, note: {type: string}}}
`

const (
	order   = `{type: object, required: [total], properties: {total: {type: integer}, note: {type: string}}}`
	swagger = `{"swagger": "2.0", "info": {"title": "Old", "version": "1"}, "paths": {"/ping": {"get": {"responses": {"200": {"description": "ok"}}}}}}`
)

func edit(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(shop) }

func api(content string) files { return files{"api/shop.yml": content} }

// doubling has a number of ways to its last schema that doubles with each level.
func doubling(levels int, last string) files {
	text := edit(order, `{$ref: "#/components/schemas/S0"}`)
	for i := range levels {
		text += fmt.Sprintf("    S%d: {properties: {a: {$ref: '#/components/schemas/S%d'}, b: {$ref: '#/components/schemas/S%[2]d'}}}\n", i, i+1)
	}
	return api(text + fmt.Sprintf("    S%d: {type: %s}\n", levels, last))
}

func TestAPIContract(t *testing.T) {
	split, required := edit(`"#/components/schemas/Order"`, `"../models/an order.yml"`), edit("required: false", "required: true")
	const self, clash = `{$ref: "#/components/schemas/Order"}`, "{allOf: [{type: string}, {type: object}]}"
	for name, c := range map[string]struct {
		base, head files
		verdict    axes.Verdict
		reason     string
	}{
		"no document":                {files{"a.yml": "a: 1"}, files{"a.yml": "a: 2"}, "", ""},
		"a package named swagger":    {nil, files{"package.json": `{"dependencies": {"swagger": "2.0.1"}}`}, "", ""},
		"a document left alone":      {api(shop), files{"api/shop.yml": shop, "a.yml": "a: 1"}, "", ""},
		"a broken one left alone":    {api(shop + "]"), files{"api/shop.yml": shop + "]", "a.yml": "a: 1"}, "", ""},
		"a sample for tests":         {files{"testdata/a.yml": shop}, nil, "", ""},
		"a new document":             {nil, api(shop), axes.Pass, "api/shop.yml is new"},
		"a new field in a response":  {api(shop), api(edit("note:", "tax: {type: integer}, note:")), axes.Pass, "no breaking change"},
		"a path parameter renamed":   {api(shop), api(edit("{id}", "{key}", "name: id", "name: key")), axes.Pass, ""},
		"the same through allOf":     {api(shop), api(edit(order, "{allOf: ["+order+"]}")), axes.Pass, ""},
		"the same in 3.1":            {api(edit("note: {type: string}", "note: {type: string, nullable: true}")), api(edit("3.0.3", "3.1.0", "note: {type: string}", `note: {type: [string, "null"]}`)), axes.Pass, ""},
		"the same with CRLF and BOM": {api(shop), api("\ufeff" + edit("\n", "\r\n")), axes.Pass, ""},
		"moved":                      {api(shop), files{"openapi.YAML": shop}, axes.Pass, ""},
		"a parameter removed":        {api(shop), api(edit("- {name: expand", "# {name: expand")), axes.Warn, "expand"},
		"a parameter now required":   {api(shop), api(required), axes.Fail, "api/shop.yml, GET /orders/{id}: "},
		"an accepted value removed":  {api(shop), api(edit("items, buyer", "items")), axes.Fail, "buyer"},
		"an operation removed":       {api(shop), api(edit("get:", "put:")), axes.Fail, "removed"},
		"moved and broken":           {api(shop), files{"openapi.yml": required}, axes.Fail, "expand"},
		"a document removed":         {api(shop), nil, axes.Fail, "api/shop.yml was removed"},
		"Swagger 2":                  {files{"a.json": swagger}, files{"a.json": strings.Replace(swagger, "ping", "pong", 1)}, axes.Fail, "GET /ping"},
		"only a file referred to":    {files{"api/shop.yml": split, "models/an order.yml": order}, files{"api/shop.yml": split, "models/an order.yml": strings.Replace(order, "integer", "string", 1)}, axes.Fail, "total"},
		"a file referred to is gone": {files{"api/shop.yml": split, "models/an order.yml": order}, api(split), axes.Unavailable, "not a YAML or JSON file in the repository"},
		"a schema that holds itself": {api(edit("note: {type: string}", "parent: "+self)), api(edit("note: {type: string}", "parent: "+self, "integer", "string")), axes.Fail, "total"},
		"a schema that is itself":    {api(shop), api(edit(order, "{allOf: ["+self+"]}")), axes.Fail, "total"},
		"an allOf that cannot merge": {api(edit(order, clash)), api(edit(order, clash, "required: false", "required: true")), axes.Fail, "expand"},
		"no longer YAML":             {api(shop), api(shop + "]"), axes.Unavailable, "api/shop.yml cannot be read"},
		"mended":                     {api(shop + "]"), api(shop), axes.Unavailable, "before the change"},
		"one of two is unreadable":   {nil, files{"a.yml": shop, "b.yml": shop + "]"}, axes.Partial, "b.yml"},
		"a fault outweighs a gap":    {api(shop), files{"api/shop.yml": required, "b.yml": shop + "]"}, axes.Fail, "b.yml"},
		"too large":                  {nil, files{"openapi.json": strings.Repeat(" ", 17<<20)}, axes.Unavailable, "over 16 MiB"},
		"a change with many ways":    {doubling(6, "string"), doubling(6, "integer"), axes.Fail, "and 54 more"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got, applies := axes.APIContract(t.Context(), revisions{"base": c.base, "head": c.head}, "base", "head")
			expect(t, got, applies, c.verdict, c.reason)
		})
	}
}

func TestAReferenceReachesNeitherTheNetworkNorTheDisk(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the server was asked") }))
	defer server.Close()
	onDisk := filepath.Join(t.TempDir(), "order.yml")
	if err := os.WriteFile(onDisk, []byte(order), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, ref := range []string{server.URL + "/order.yml", onDisk, "file://" + onDisk, strings.Repeat("../", 20) + onDisk[1:]} {
		got, applies := axes.APIContract(t.Context(), revisions{"base": api(shop), "head": api(edit("#/components/schemas/Order", ref))}, "base", "head")
		expect(t, got, applies, axes.Unavailable, "not a YAML or JSON file in the repository")
	}
}

func TestAComparisonThatWouldTakeYearsIsStopped(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	got, applies := axes.APIContract(ctx, revisions{"base": doubling(60, "string"), "head": doubling(60, "integer")}, "base", "head")
	expect(t, got, applies, axes.Unavailable, "deadline")
}
