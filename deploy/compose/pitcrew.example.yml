# Copy to pitcrew.yml. Secrets go in .env. docs/settings.md has all settings.
gitlab:
  url: https://gitlab.example.com
mattermost:
  url: https://chat.example.com
channels:
  engineering/ci: [shop]
