package setup

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"pitcrew/internal/chat"
	"pitcrew/internal/config"
)

const tokensName = "command_tokens"

func (s *Setup) commands(ctx context.Context) error {
	tokens, err := s.saved(tokensName)
	if err != nil {
		return err
	}
	configured, news := s.Config.Mattermost.CommandTokens, false
	for _, team := range s.Teams {
		token, err := s.command(ctx, team)
		switch {
		case chat.Unauthorized(err):
			return errors.New("the token given for the setup is not one that Mattermost accepts: give the token itself, and not its Token ID")
		case errors.Is(err, chat.ErrNotFound):
			s.fail("%s: there is no such team; spell it as its URL does", team)
		case errors.Is(err, chat.ErrRefused):
			s.fail("%s: it takes the token of an admin of the team, and custom slash commands turned on (%v)", team, err)
		case err != nil:
			s.fail("%s: %v", team, err)
		case !slices.Contains(configured, config.Secret(token)):
			tokens, news = append(tokens, token), true
		}
	}
	if !news {
		return nil
	}
	for _, token := range configured { // the file replaces the setting
		tokens = append(tokens, string(token))
	}
	slices.Sort(tokens)
	return s.save("mattermost", tokensName, slices.Compact(tokens)...)
}

// command makes a team's slash command lead to Pitcrew, and returns its token.
func (s *Setup) command(ctx context.Context, team string) (string, error) {
	address := string(s.Config.PublicURL) + chat.CommandRoute
	slash, err := s.Admin.Slash(ctx, team)
	change := "corrected"
	switch {
	case err != nil:
		return "", err
	case slash.Token == "":
		change = "added"
	case slash.URL != address && !s.Replace:
		return "", fmt.Errorf("/%s leads to %s; add --replace to make it lead to %s", chat.Trigger, slash.URL, address)
	case slash.URL == address && slash.Posts:
		s.say("%s: /%s is in place", team, chat.Trigger)
		return slash.Token, nil
	}
	if !s.DryRun {
		if slash, err = s.Admin.SaveSlash(ctx, slash, address); err != nil {
			return "", err
		}
	}
	s.say("%s: /%s %s", team, chat.Trigger, s.did(change))
	return slash.Token, nil
}
