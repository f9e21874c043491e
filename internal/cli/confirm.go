package cli

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"source-sqs/internal/logging"
	"source-sqs/internal/sqs/sqsapi"
)

var errDeclined = errors.New("the answer was not yes, so nothing was done")

// A confirmation gets the user's consent to what cannot be undone: from --yes, or by asking.
type confirmation struct {
	app *app
	cmd *cobra.Command
	yes bool
}

// addConfirmation adds --yes to a command.
func (a *app) addConfirmation(cmd *cobra.Command) *confirmation {
	c := &confirmation{app: a, cmd: cmd}
	cmd.Flags().BoolVarP(&c.yes, "yes", "y", false, "do not ask")
	return c
}

func (c *confirmation) onTerminal() bool {
	return logging.IsTerminal(os.Stdin) && logging.IsTerminal(c.cmd.ErrOrStderr())
}

// checkPossible fails if there is no way to consent to the effect.
func (c *confirmation) checkPossible(effect string) error {
	if c.yes || c.onTerminal() {
		return nil
	}
	return usagef("%s. There is no terminal to ask on: pass --yes to go ahead", effect)
}

// require says what would happen, and fails unless the user consents.
func (c *confirmation) require(effect, question string) error {
	effect = c.app.clarify(effect)
	if err := c.checkPossible(effect); err != nil || c.yes {
		return err
	}
	if !confirm(c.cmd, logging.Printable(effect)+".\n"+question) {
		return errDeclined
	}
	return nil
}

// requireForDeliveries asks before messages are received and put back, if the queue counts their deliveries.
func (c *confirmation) requireForDeliveries(q sqsapi.Queue) error {
	policy := q.Redrive()
	if policy == nil {
		return nil
	}
	cost := "one of its deliveries"
	if policy.Deliveries() == 1 {
		cost = "its only delivery, so no consumer of this queue would get it"
	}
	return c.require(fmt.Sprintf("The queue %s has a redrive policy: %s. Each message that is read and put back uses up %s", q.Name(), policy, cost), "Continue?")
}

// confirm asks on the terminal. Any answer but yes means no, as do a signal and the end of input.
func confirm(cmd *cobra.Command, question string) bool {
	cmd.PrintErr(question, " [y/N] ")
	answers := make(chan string, 1)
	go func() {
		answer, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n')
		answers <- answer
	}()
	var answer string
	select {
	case answer = <-answers:
	case <-cmd.Context().Done():
	}
	if !strings.HasSuffix(answer, "\n") {
		cmd.PrintErrln()
		return false
	}
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes"
}
