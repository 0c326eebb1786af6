"""All that knows Markdown, and the HTML, math and template syntax that documents mix with it."""
