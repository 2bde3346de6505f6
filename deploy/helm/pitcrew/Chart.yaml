apiVersion: v2
name: pitcrew
description: The bot for teams on GitLab and Mattermost
type: application
version: 0.1.0
