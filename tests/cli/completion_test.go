package cli_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"source-sqs/tests/harness"
)

const bashCompletion = "/usr/share/bash-completion/bash_completion"

// pressTab does what readline does on a tab at the end of $LINE, and prints the offers.
const pressTab = `
source ` + bashCompletion + `
source <(source-sqs completion bash)
compopt() { :; } # the builtin works only under readline
COMP_LINE=$LINE COMP_POINT=${#LINE}
read -ra COMP_WORDS <<<"$LINE"
[[ $LINE != *' ' ]] || COMP_WORDS+=('')
COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
[[ $(complete -p source-sqs) =~ -F\ ([^ ]+) ]] || exit
"${BASH_REMATCH[1]}" source-sqs "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
echo "${COMPREPLY[@]}"
`

func TestBashCompletes(t *testing.T) {
	t.Parallel()
	if _, err := os.Stat(bashCompletion); err != nil {
		t.Skip("needs the bash-completion package")
	}
	dir := t.TempDir()
	for _, name := range []string{"capture.yaml", "capture.txt"} {
		harness.Must(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
	}
	for line, want := range map[string]string{
		"cap":                      "capture",
		"queue pu":                 "purge",
		"capture orders --dra":     "--drain",
		"capture --config cap":     "capture.yaml",
		"capture --unwrap s":       "s3 s3-event sns sns,s3 sns,s3-event",
		"validate --on-mismatch ":  "delete leave",
		"capture --dlq f":          "file:",
		"dlq replay --sink s":      "s3:// sqs:",
		"capture orders --sink op": "opensearch+https://",
	} {
		t.Run(line, func(t *testing.T) {
			t.Parallel()
			got := strings.Fields(harness.Bash(t, dir, pressTab, "LINE=source-sqs "+line))
			if slices.Sort(got); strings.Join(got, " ") != want {
				t.Errorf("offered %q, want %s", got, want)
			}
		})
	}
}

func TestFileNamesAreOfferedOnlyForFiles(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{
		"capture":            "NoFileComp",
		"capture --region":   "NoFileComp",
		"send orders --file": "Default",
		"local --load":       "Default",
	} {
		args := strings.Split("__complete "+line+" ", " ")
		harness.WantText(t, harness.SourceSQS(args...).Run(t).WantStatus(0).Stderr, "ShellCompDirective"+want)
	}
}
