// A small server on the official Go SDK, whose schemas the SDK infers from Go types.
package main

import (
	"context"
	"errors"
	"log"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type splitInput struct {
	Text      string   `json:"text" jsonschema:"the text to split"`
	Separator *string  `json:"separator,omitempty" jsonschema:"what is between the words"`
	Skip      []string `json:"skip,omitempty" jsonschema:"words to leave out"`
}

type splitOutput struct {
	Words  []string       `json:"words"`
	Counts map[string]int `json:"counts"`
}

func split(_ context.Context, _ *mcp.CallToolRequest, in splitInput) (*mcp.CallToolResult, splitOutput, error) {
	separator := " "
	if in.Separator != nil {
		separator = *in.Separator
	}
	// With no words, Words stays nil, which Go writes as null.
	out := splitOutput{Counts: map[string]int{}}
	for _, word := range strings.Split(in.Text, separator) {
		if word != "" && !slices.Contains(in.Skip, word) {
			out.Words = append(out.Words, word)
			out.Counts[word]++
		}
	}
	return nil, out, nil
}

type divideInput struct {
	Dividend int32 `json:"dividend"`
	Divisor  int32 `json:"divisor"`
}

type divideOutput struct {
	Quotient int32 `json:"quotient"`
}

func divide(_ context.Context, _ *mcp.CallToolRequest, in divideInput) (*mcp.CallToolResult, divideOutput, error) {
	if in.Divisor == 0 {
		return nil, divideOutput{}, errors.New("cannot divide by zero")
	}
	return nil, divideOutput{Quotient: in.Dividend / in.Divisor}, nil
}

func picture(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
	return &mcp.CallToolResult{
		Meta: mcp.Meta{"example.com/source": "camera"},
		Content: []mcp.Content{
			&mcp.TextContent{Text: "A picture"},
			&mcp.ImageContent{MIMEType: "image/png", Data: []byte("\x89PNG")},
		},
	}, nil, nil
}

func main() {
	server := mcp.NewServer(&mcp.Implementation{Name: "words", Version: "1.0.0"}, nil)
	readOnly := &mcp.ToolAnnotations{ReadOnlyHint: true}
	mcp.AddTool(server, &mcp.Tool{Name: "split", Title: "Split", Description: "Splits a text.", Annotations: readOnly}, split)
	mcp.AddTool(server, &mcp.Tool{Name: "divide", Description: "Divides whole numbers."}, divide)
	mcp.AddTool(server, &mcp.Tool{Name: "picture", Description: "Takes a picture."}, picture)
	if err := server.Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		log.Fatal(err)
	}
}
