"""What a person does in the browser."""


class Visitor:
    def __init__(self, page, address):
        self.page, self.address = page, address
        self.main, self.notice = page.locator("main"), page.get_by_role("status")

    def open(self, path):
        return self.page.goto(self.address + path)

    def button(self, name, within=None):
        return (within or self.page).get_by_role("button", name=name, exact=isinstance(name, str))

    def press(self, name, within=None):
        with self.page.expect_navigation():
            self.button(name, within).first.click()

    def double_click(self, button):
        """Slowly enough that the next page has loaded before the second click."""
        box = button.bounding_box()
        point = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        with self.page.expect_navigation():
            self.page.mouse.click(*point)
        # Started again and held at 400 ms, so that a busy machine cannot make the second click late.
        self.page.evaluate(
            """() => {
                document.body.style.animation = 'none'
                document.getAnimations()
                document.body.style.animation = ''
                document.getAnimations().forEach(a => { a.pause(); a.currentTime = 400 })
            }"""
        )
        self.page.mouse.click(*point)
        self.page.wait_for_timeout(500)

    def follow(self, name):
        with self.page.expect_navigation():
            self.page.get_by_role("link", name=name).first.click()

    def go_back(self):
        self.page.go_back()
        self.page.wait_for_timeout(200)  # Chromium restores a form just after the page has loaded

    def search(self, text):
        self.page.get_by_role("searchbox").fill(text)
        self.press("搜索")

    def row(self, text):
        return self.page.locator(".list > li", has_text=text)
