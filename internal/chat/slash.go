package chat

import (
	"context"
	"net/http"

	"github.com/mattermost/mattermost/server/public/model"
)

// Where, below its public address, Pitcrew takes Mattermost's calls.
const (
	ButtonRoute  = "/mattermost/button"
	CommandRoute = "/mattermost/command"
)

// Trigger is the slash command's word.
const Trigger = "pitcrew"

// An Admin is someone who may manage a team's slash commands, as the bot may not.
type Admin struct{ api *model.Client4 }

// NewAdmin contacts nobody yet.
func NewAdmin(url, token string, httpClient *http.Client) Admin {
	limited := *httpClient
	limited.Timeout = requestTimeout
	api := model.NewAPIv4Client(url)
	api.HTTPClient = &limited
	api.SetToken(token)
	return Admin{api}
}

// A Slash is a team's /pitcrew. One that is not registered has no Token.
type Slash struct {
	URL, Token string
	// Posts is unset for one that calls with GET, which Pitcrew does not take.
	Posts   bool
	command *model.Command
}

func slashOf(command *model.Command) Slash {
	return Slash{URL: command.URL, Token: command.Token, Posts: command.Method == model.CommandMethodPost, command: command}
}

// Slash returns the command of the team with this name.
func (a Admin) Slash(ctx context.Context, teamName string) (Slash, error) {
	team, err := result(a.api.GetTeamByName(ctx, teamName, ""))
	if err != nil {
		return Slash{}, err
	}
	commands, err := result(a.api.ListCommands(ctx, team.Id, true))
	for _, command := range commands {
		if command.Trigger == Trigger {
			return slashOf(command), nil
		}
	}
	return slashOf(&model.Command{
		TeamId: team.Id, Trigger: Trigger, DisplayName: "Pitcrew", Description: "Failed jobs, fixes and reviews",
		AutoComplete: true, AutoCompleteHint: "[command or link]", AutoCompleteDesc: "Ask Pitcrew; `help` lists the commands",
	}), err
}

// SaveSlash makes a command lead to address. One that is registered keeps its token.
func (a Admin) SaveSlash(ctx context.Context, slash Slash, address string) (Slash, error) {
	command, save := *slash.command, a.api.UpdateCommand
	command.URL, command.Method = address, model.CommandMethodPost
	if slash.Token == "" {
		save = a.api.CreateCommand
	}
	saved, err := result(save(ctx, &command))
	if err != nil {
		return slash, err
	}
	return slashOf(saved), nil
}
