# Copy this file to ~/.dsh/keeper/keeper.yml (under Compose, config/keeper.yml), and uncomment what you change.
# Values are the defaults, or examples where a comment says otherwise.
# Under Compose, set the folders and httpPort in .env instead.

# The volume shared with the plugin.
#dataDir: ~/.dsh/keeper

# Language of reminders, replies and this page.
#language: "zh"

# Language of the command line. By default, the locale's.
#cliLanguage: en

## Diary

# The diary folder. No default: without it the diary job is off.
#diaryDir: ~/Documents/日记

# That folder as DSH sees it. By default, diaryDir.
#diaryDirOnHost: 'D:\日记'

# The file that holds the last verdict. By default beside the diary folder; in the image, in the volume.
#stateFile: ~/Documents/.dsh-diary-relation-check/state.json

# The standing question.
#question: 我们现在是什么关系

# Questions asked first. By default, three about the relationship.
#questions: ["最近你和{person}之间发生了什么？"]

# What to call the other party.
#person: "ta"

# The model's role. Empty: work it out from the diary.
#self: ""

# Ask for plain, personal wording.
#intimateMode: false

# Give the who-page in every session.
#memoryInjection: true

# Time between looks at the diary, in ms.
#cacheMs: 30000

# Place in the prompt. On DSH 0.2 it decides only whether our texts come before other plugins' or after.
#order: 900

# Remind in this DSH session only.
#sessionId: ""

# Create a first entry in an empty folder.
#autoInit: false

# The first entry's file name.
#initFileName: "{{date}}-日记.md"

# The first entry's text. Empty: the built-in one.
#diaryTemplate: ""

# How to keep the diary: true, false, or your own text.
#diaryGuide: true

# Create the who-page, and give the guide in every session.
#memorySetup: false

## Memory

# dsh-mneme's folder. By default it is found as mneme finds it.
#memoryDir: ~/.dsh/memory

# How the store is reached: auto, direct or plugin.
#storeAccess: auto

# Allow automatic changes to the store.
#enabled: true

# Quiet time before a triage, in ms.
#debounceMs: 5000

# New entries that trigger a triage.
#triggerThresholdCount: 3

# New characters that trigger a triage.
#triggerThresholdChars: 3000

# When the full triage runs (cron).
#triageCron: "0 3 * * *"

# Archive small talk.
#archiveLowImportance: true

# Archive plans and temporary states once they are over.
#archiveExpired: true

# Days after its end before such an entry is archived.
#expiryGraceDays: 7

# Title similarity that makes a merge candidate.
#minDice: 0.62

# More words that keep an entry where it is.
#extraExemptKeywords: [家训]

# More words that mark a project entry.
#extraProjectKeywords: [灯塔]

# Words that keep an entry where it is. A list replaces the built-in one.
#exemptKeywords: [家训, C++]

# Words that mark a project entry. A list replaces the built-in one.
#projectKeywords: [灯塔, Orchard]

# Which model to ask: endpoint, or dsh for DSH's own.
#llmProvider: endpoint

# What the model reads: open (what rules leave open) or all.
#llmScope: open

# Ask the model about what rules leave open.
#llmFallback: true

# Entries in one request.
#llmBatchSize: 8

# Requests allowed in a day.
#llmDailyRequests: 100

# Deadline for one request, in ms.
#llmTimeoutMs: 60000

# The model endpoint. Setting it, even to the default, turns the model on.
#llmBaseUrl: "https://api.deepseek.com"

# The model's name.
#llmModel: "deepseek-flash"

# The endpoint's key. Nothing is sent until this or llmBaseUrl is set.
#llmApiKey: ""

# Days in the archive before a purge.
#purgeDays: 30

# Purge on schedule.
#purgeOnSchedule: false

# When the purge runs (cron).
#purgeCron: "30 3 * * *"

# What purge may take: all, or ours (only what dsh-keeper archived).
#purgeScope: all

# Purge spares entries above this importance.
#purgeMaxImportance: 5

# Days that snapshots are kept.
#snapshotDays: 14

# Days that runs can be seen and undone.
#historyDays: 180

# Open the store on an unsafe mount.
#allowUnsafeMount: false

# The brief's size, its heading included. 0 turns it off.
#briefChars: 6000

# The most entries that one message recalls. 0 turns recall off.
#recallEntries: 6

# Let the agent mention what needs you, at most once a week.
#weeklyNotice: true

# The folder for backups. Setting it turns them on.
#backupDir: ~/Backups/dsh-keeper

# When the backup runs (cron).
#backupCron: "0 4 * * *"

# Daily backups to keep.
#backupKeepDaily: 7

# Weekly backups to keep.
#backupKeepWeekly: 4

# Monthly backups to keep.
#backupKeepMonthly: 12

## Runner

# The address that this page listens on.
#httpHost: "127.0.0.1"

# The port that this page listens on. 0 turns it off.
#httpPort: 8770

# Other host names for this page.
#httpAllowedHosts: []

# Put titles in the log.
#logTitles: false

# Ping address for the nightly triage.
#triagePingUrl: ""

# Ping address for the nightly purge.
#purgePingUrl: ""

# Ping address for the nightly backup.
#backupPingUrl: ""
