from playwright.sync_api import expect


def settled(page):
    expect(page.locator("[data-test-script-state=notRunning]")).to_be_attached()
    expect(page.get_by_test_id("stException")).to_have_count(0)


def visit(page, url, shows):
    page.goto(url)
    expect(page.locator(shows).first).to_be_visible()
    settled(page)


def headline(page):
    return page.locator(".wi h1")
