values: {owner: example, repository: demo, installation: 1001}
---
{{$user := "https://api.github.com/users/example-author"}}
{{$owner := print "https://api.github.com/users/" .owner}}
{{$name := print .owner "/" .repository}}
{{$repo := print "https://api.github.com/repos/" $name}}
{{$page := print "https://github.com/" $name}}
{{$pull := print $repo "/pulls/731846295"}}
ids: {user: 418273645, email: author@example.com, customer: 529384756, pull_request: 592837461, number: 731846295,
  login: example-author, user_node: U_kgDOGO5dbQ, first_commit: 6b1f0c9d2e7a48355c0d9e8f7a6b5c4d3e2f1a09, second_commit: d41c7e02b9a8f3650e1d2c3b4a5968778695a4b3}
shared:
  author: &author {login: example-author, id: 418273645, node_id: U_kgDOGO5dbQ, type: User, site_admin: false, gravatar_id: "", email: author@example.com,
    avatar_url: "https://avatars.example.com/u/1", html_url: "https://github.com/example-author", url: "{{$user}}",
    followers_url: "{{$user}}/followers", following_url: "{{$user}}/following", gists_url: "{{$user}}/gists",
    starred_url: "{{$user}}/starred", subscriptions_url: "{{$user}}/subscriptions", organizations_url: "{{$user}}/orgs",
    repos_url: "{{$user}}/repos", events_url: "{{$user}}/events", received_events_url: "{{$user}}/received_events"}
  owner: &owner {login: {{text .owner}}, id: 7, node_id: O_kgDOAAAABw, type: Organization, site_admin: false, gravatar_id: "",
    avatar_url: "https://avatars.example.com/u/7", html_url: "https://github.com/{{.owner}}", url: "{{$owner}}",
    followers_url: "{{$owner}}/followers", following_url: "{{$owner}}/following", gists_url: "{{$owner}}/gists",
    starred_url: "{{$owner}}/starred", subscriptions_url: "{{$owner}}/subscriptions", organizations_url: "{{$owner}}/orgs",
    repos_url: "{{$owner}}/repos", events_url: "{{$owner}}/events", received_events_url: "{{$owner}}/received_events"}
  repository: &repository {id: 42, node_id: R_kgDOAAAAKg, name: {{text .repository}}, full_name: "{{$name}}", owner: *owner, private: false, visibility: public,
    fork: false, archived: false, disabled: false, is_template: false, web_commit_signoff_required: false, default_branch: main, topics: [], custom_properties: {},
    has_issues: true, has_projects: true, has_downloads: true, has_wiki: true, has_pages: false, has_discussions: false,
    size: 1, stargazers_count: 0, watchers_count: 0, watchers: 0, forks_count: 0, forks: 0, open_issues_count: 1, open_issues: 1,
    created_at: {{date -90}}, updated_at: {{date -1}}, pushed_at: {{date -1}}, nulls: description homepage language mirror_url license,
    html_url: "{{$page}}", svn_url: "{{$page}}", clone_url: "{{$page}}.git", git_url: "git://github.com/{{$name}}.git", ssh_url: "git@github.com:{{$name}}.git", url: "{{$repo}}",
    forks_url: "{{$repo}}/forks", keys_url: "{{$repo}}/keys", collaborators_url: "{{$repo}}/collaborators",
    teams_url: "{{$repo}}/teams", hooks_url: "{{$repo}}/hooks", issue_events_url: "{{$repo}}/issues/events",
    events_url: "{{$repo}}/events", assignees_url: "{{$repo}}/assignees", branches_url: "{{$repo}}/branches",
    tags_url: "{{$repo}}/tags", blobs_url: "{{$repo}}/git/blobs", git_tags_url: "{{$repo}}/git/tags",
    git_refs_url: "{{$repo}}/git/refs", trees_url: "{{$repo}}/git/trees", statuses_url: "{{$repo}}/statuses",
    languages_url: "{{$repo}}/languages", stargazers_url: "{{$repo}}/stargazers", contributors_url: "{{$repo}}/contributors",
    subscribers_url: "{{$repo}}/subscribers", subscription_url: "{{$repo}}/subscription", commits_url: "{{$repo}}/commits",
    git_commits_url: "{{$repo}}/git/commits", comments_url: "{{$repo}}/comments", issue_comment_url: "{{$repo}}/issues/comments",
    contents_url: "{{$repo}}/contents", compare_url: "{{$repo}}/compare", merges_url: "{{$repo}}/merges",
    archive_url: "{{$repo}}/tarball", downloads_url: "{{$repo}}/downloads", issues_url: "{{$repo}}/issues",
    pulls_url: "{{$repo}}/pulls", milestones_url: "{{$repo}}/milestones", notifications_url: "{{$repo}}/notifications",
    labels_url: "{{$repo}}/labels", releases_url: "{{$repo}}/releases", deployments_url: "{{$repo}}/deployments"}
stamp: updated_at
envelope: {action: $action, number: 731846295, pull_request: $object, repository: *repository, sender: *author,
  installation: {id: {{.installation}}, node_id: MDIzOkludGVncmF0aW9u}}
objects:
  pull: {id: 592837461, node_id: PR_kwDO592837461, number: 731846295, state: open, title: Improve the example, body: It reads better now., user: *author,
    locked: false, draft: false, merged: false, mergeable_state: unknown, maintainer_can_modify: false, author_association: CONTRIBUTOR,
    comments: 0, review_comments: 0, commits: 1, additions: 1, deletions: 1, changed_files: 1, created_at: $now,
    assignees: [], requested_reviewers: [], requested_teams: [], labels: [],
    nulls: closed_at merged_at merge_commit_sha assignee milestone auto_merge active_lock_reason mergeable rebaseable merged_by,
    head: {label: "{{.owner}}:change-731846295", ref: change-731846295, sha: 6b1f0c9d2e7a48355c0d9e8f7a6b5c4d3e2f1a09, user: *owner, repo: *repository},
    base: {label: "{{.owner}}:main", ref: main, sha: 0a1b2c3d4e5f60718293a4b5c6d7e8f901234567, user: *owner, repo: *repository},
    url: "{{$pull}}", html_url: "{{$page}}/pull/731846295", diff_url: "{{$page}}/pull/731846295.diff", patch_url: "{{$page}}/pull/731846295.patch",
    issue_url: "{{$repo}}/issues/731846295", comments_url: "{{$repo}}/issues/731846295/comments", commits_url: "{{$pull}}/commits",
    review_comments_url: "{{$pull}}/comments", review_comment_url: "{{$repo}}/pulls/comments", statuses_url: "{{$repo}}/statuses",
    _links: {self: {href: "{{$pull}}"}, html: {href: "{{$page}}/pull/731846295"}, issue: {href: "{{$repo}}/issues/731846295"},
      comments: {href: "{{$repo}}/issues/731846295/comments"}, review_comments: {href: "{{$pull}}/comments"},
      review_comment: {href: "{{$repo}}/pulls/comments"}, commits: {href: "{{$pull}}/commits"}, statuses: {href: "{{$repo}}/statuses"}}}
flows:
  pull-request:
    title: A pull request is opened, pushed to and merged
    steps:
      - {type: pull_request, action: opened, object: pull}
      - {type: pull_request, action: synchronize, object: pull, after: 30, set: {head.sha: d41c7e02b9a8f3650e1d2c3b4a5968778695a4b3, commits: 2},
         envelope: {before: 6b1f0c9d2e7a48355c0d9e8f7a6b5c4d3e2f1a09, after: d41c7e02b9a8f3650e1d2c3b4a5968778695a4b3}}
      - {type: pull_request, action: closed, object: pull, after: 30,
         set: {state: closed, merged: true, closed_at: $now, merged_at: $now, merged_by: *author, merge_commit_sha: d41c7e02b9a8f3650e1d2c3b4a5968778695a4b3}}
