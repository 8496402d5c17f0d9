# Everything that Quadboard says to a person, in Fluent (https://projectfluent.org).

## Shared

can-edit = Can edit
cancel = Cancel
close = Close
copy = Copy
digit-group-separator = ,
dismiss = Dismiss
download = Download
list-separator = { ", " }
object-count = { $count ->
    [one] { $count } object
   *[other] { $count } objects
}
owner = Owner
seconds = { $seconds } s
someone = Someone
tab-title = { $name } · Quadboard
try-again = Try again
undo = Undo
unsaved-change-count = { $count ->
    [one] { $count } unsaved change
   *[other] { $count } unsaved changes
}
untitled-board = Untitled board
untitled-file = Board
view-only = View only
viewing = Viewing
whole-board = Whole board
you = You

## Errors, and the board itself

key-forgotten = This tab has forgotten the link that it was opened with. To do more than watch, open that link again.
made-up-animals = Badger, Crane, Dolphin, Finch, Fox, Gecko, Heron, Ibis, Koala, Lynx, Newt, Otter, Panda, Robin, Seal, Wren
made-up-moods = Bold, Bright, Calm, Clever, Curious, Eager, Gentle, Happy, Jolly, Keen, Lively, Merry, Nimble, Quiet, Swift, Witty
# A name for someone who has chosen none, with a word from each of the lists above.
made-up-name = { $mood } { $animal }
needs-connection = That can’t be done while you are offline.
part-not-loaded = This part isn’t loaded yet
module-not-loaded = the part of the page that does this hasn’t loaded, because { $cause }. Try again when you are connected
module-outdated = the relay has another version of Quadboard now. Reload the page, then try again
module-stopped = the part of the page that does this stopped, perhaps for lack of memory
request-cancelled = it was cancelled
request-status = the relay answered with status { $status }
request-timed-out = the relay stopped answering
request-unreachable = the relay can’t be reached
storage-closed = the browser’s storage is closed
storage-missing = this browser has no IndexedDB
storage-silent = the browser’s storage doesn’t answer
unknown-error = an unknown error
unreadable-edit = This device holds { $what }. It has been kept, but not sent.

## Notices. A `static-` message is shown without WebAssembly: see Trunk.toml

notice-incomplete = This link is incomplete
notice-incomplete-advice = It can’t be opened: { $cause }. Ask for it again, and copy all of it.
notice-refused = You can’t join this board
notice-replaced = This link has been replaced
notice-updated = Quadboard has been updated
notice-work-in-tab = Only this tab has { unsaved-change-count } of yours. Download your work before you go.
notice-work-kept = This device is keeping { unsaved-change-count } of yours, to send when you next open the board with a link that can edit.
notice-wrong-key = This link doesn’t work
open-as-owner = Open as owner
static-broken-advice = Reload the page to carry on. Your changes are kept on this device until they are saved.
static-broken-heading = Quadboard has stopped
static-broken-hint = If this keeps happening, check that your browser is up to date and allows WebAssembly.
static-no-script = Quadboard needs JavaScript and WebAssembly.
static-old-advice = It needs Safari or iOS 15.4, Chrome or Edge 108, Firefox 121, or anything later, with WebAssembly turned on.
static-old-heading = This browser can’t run Quadboard

## Home

board-not-removed = The board was not removed: { $cause }.
days-ago = { $count ->
    [one] { $count } day ago
   *[other] { $count } days ago
}
home-create-key = This relay needs a key to make boards
home-drop-hint = Or drop a PDF, a drawing or a picture here, to start a board with it.
home-everyone = Everyone
home-heading = One whiteboard for the whole room
home-introduction = Start a board, share its link, and draw together. There are no accounts, and the board has no edges.
home-recent-boards = Recent boards
home-recent-hint = This list is kept in this browser only. Keep an owner link somewhere safe too.
home-remove-from-this-list = Remove from this list
home-title-label = Title of the new board
home-title-optional = Title (optional)
hours-ago = { $count ->
    [one] { $count } hour ago
   *[other] { $count } hours ago
}
just-now = just now
minutes-ago = { $count ->
    [one] { $count } minute ago
   *[other] { $count } minutes ago
}
no-board-made = No board was made: { $cause }
recent-deleted = Deleted
recent-elsewhere = Not on this relay
recent-remove = Remove { $title }
recent-replaced = Link replaced
recent-yours = Yours
remove-board-loses-key = The board stays, but unless you have its owner link somewhere else, you will no longer be able to manage it.
remove-board-loses-work = That discards { unsaved-change-count } for good. To send or download your work, open the board first.
remove-board-question = Remove this board from the list?

## The controls round the board

all-boards = All boards
as-the-system = As the system
board = Board
dark = Dark
download-unsaved-changes = Download unsaved changes
export = Export…
fit-everything = Fit everything
follow-their-view = Follow their view
grid = Grid
help = Help
import = Import…
keep-tool = Keep the tool in hand
lesson = Lesson
light = Light
link-to-this-place = Link to this place
menu = Menu
minimap = Minimap
minimap-label = Map of the board’s content and people
more-tools = More tools
make-a-copy = Make a copy…
new-board = New board
only-the-stylus-draws = Only the stylus draws
open-it-there = Open it there
people-count = { $count ->
    [one] Only you are here
   *[other] { $count } people here
}
people-here = People here
people-more = and { $count } more
people-your-name = Your name
projector-view = Projector view
redo = Redo
review = Review…
search = Search
search-failed = The board can’t be searched: { $cause }.
search-offline = { search-results } in what is loaded. You are offline
search-partial = { search-results } so far. There may be more
search-placeholder = Find text on the whole board
search-relay-behind = { search-results } so far. The relay may be missing changes
search-results = { $count ->
    [0] No results
    [one] { $count } result
   *[other] { $count } results
}
search-scope = Typed text and PDF pages are searched, not ink or pictures.
search-text-to-find = Text to find
search-unavailable = { search-results } in what is loaded. The relay can’t search just now
share = Share
snap-to-objects = Snap to objects
start-drawing = Start drawing.
start-drawing-hint = Share the link, and others can draw here with you.
theme = Theme
title = Title
title-forbidden = You may no longer change it.
title-not-saved = The title “{ $title }” was not saved. { $cause }
title-superseded = The relay kept another.
tool-arrow = Arrow
tool-diamond = Diamond
tool-ellipse = Ellipse
tool-eraser = Eraser
tool-frame = Frame
tool-hand = Hand
tool-highlighter = Highlighter
tool-image = Image
tool-laser-pointer = Laser pointer
tool-lasso = Lasso
tool-line = Line
tool-pen = Pen
tool-rectangle = Rectangle
tool-select = Select
tool-sticky-note = Sticky note
tool-table = Table
tool-text = Text
tool-triangle = Triangle
tools = Tools
undo-and-redo = Undo and redo
x-ray = X-ray
zoom = Zoom
zoom-in = Zoom in
zoom-out = Zoom out
zoom-to-100 = Zoom to 100%

## Keys on the keyboard, and gestures

key-alt = Alt
key-and-wheel = wheel
key-arrow = Arrow
key-ctrl = Ctrl
key-del = Del
key-enter = Enter
key-esc = Esc
key-pinch = Pinch
key-shift = Shift
key-space-drag = Space drag
key-tab = Tab
key-wheel = Wheel

## Saving, and the connection

board-behind = This board may be missing changes.
cause-and-effect = { $cause }. { $effect }
hatched-incomplete = The hatched parts of the board may be incomplete.
hatched-not-loaded = The hatched parts aren’t loaded.
keep-drawing = You can keep drawing while we reconnect.
moved-note = { $home } doesn’t answer, so this page has moved to { $relay }. You can carry on here, but a reload won’t work.
moved-toast = This page has moved to { $relay }.
copy-advice = The copy is a new board of your own, with new links and no history. Ink is what was written with the pen or the highlighter. A view link copies a PDF’s pages as pictures.
copy-failed = No copy was made: { $cause }
copy-heading = Make a copy
copy-open = Open the copy
copy-partial = The copy lacks something:
copy-title = { $title } (copy)
copy-unsaved = the relay doesn’t have your latest changes. Wait for them to be saved.
copy-with-ink = With the ink
copy-without-ink = Without the ink
copy-working = Copying…
new-board-elsewhere = This page’s own relay doesn’t answer, so the board opens in a new tab, at another relay.
new-board-open = Open it
new-board-ready = Your new board is ready
refused-count = { $count ->
    [one] { $count } change was not saved
   *[other] { $count } changes were not saved
}
refused-discard = Discard…
refused-discard-confirm = Discard for good
refused-discard-question = Discard these changes? That can’t be undone.
refused-keep = Keep them
refused-kept = { refused-count }. Your work is kept on this device.
refused-may-not-send = Your work is kept, and will be sent when you may edit again.
refused-may-send = Your work is kept until you send it again or discard it.
refused-only-here = { refused-count }. Keep this tab open: your work is only here ({ $cause }).
refused-send-again = Send again
status-loading = Loading
status-not-saved = Not saved
status-offline = Offline
status-saved = Saved
status-saving = Saving
tab-blocked = The browser didn’t allow a new tab. Allow pop-ups here, and try again.
title-waits = Keep this tab open: the new title will be sent as soon as possible.
title-waits-offline = Keep this tab open: the new title will be sent when you reconnect.
trying-to-reconnect = Trying to reconnect.
unsaved-changes = Unsaved changes
unsaved-file-name = { $title } (unsaved changes)
unsaved-file-summary = The file holds { object-count }. Import it into any board that you may edit. On this one, everything goes back where it was.
unsent-needs-edit-link = This device is keeping { unsaved-change-count }, to send when you open the board with a link that can edit.
work-only-here = { $count ->
    [one] Keep this tab open: { $count } change is only here ({ $cause }).
   *[other] Keep this tab open: { $count } changes are only here ({ $cause }).
}
work-waits = { $count ->
    [one] { $count } change is kept on this device and will be sent as soon as possible.
   *[other] { $count } changes are kept on this device and will be sent as soon as possible.
}
work-waits-offline = { $count ->
    [one] { $count } change is kept on this device and will be sent when you reconnect.
   *[other] { $count } changes are kept on this device and will be sent when you reconnect.
}

## Links

copied = Copied
copying-forbidden = This browser doesn’t allow copying. Download the link instead.
download-failed = The download failed: { $cause }.
owner-file-name = { $title } (owner link)
owner-file-text = This is the owner link of “{ $title }”. Whoever has it controls the board.
owner-keep = Keep it on this device
owner-keep-advice = Your owner link is kept only until you close this tab. On a shared computer a private window is safest, since browsers remember addresses.
owner-keep-heading = Is this your own device?
owner-link-about-this-link = About this link
owner-link-copied = The owner link is copied. Paste it somewhere private.
owner-link-copy-it = Copy it
owner-link-download-it = Download it
owner-link-no-thanks = No, thanks
owner-return-advice = You came by a link for sharing. This browser also has the board’s owner link.
owner-return-heading = This is what others see
owner-save-advice = Only that link controls this board, and a browser can forget it. The address bar holds just the view link.
owner-save-heading = Save your owner link
replace-edit-effect = It stops working at once, and so does the view link that editors could pass on. Everyone who came in by either is shown out.
replace-edit-question = Replace the edit link?
replace-failed = The link was not replaced: { $cause }
replace-link = Replace link
replace-owner-effect = The edit and view links are replaced too, because an owner can read them. Everyone else is shown out at once, and the owner link that you saved stops working.
replace-owner-question = Replace the owner link?
replace-unanswered = The link may not have been replaced: { $cause }. Once you are connected, Share has the links that work.
replace-view-effect = Every view link stops working at once, and everyone who came in by one is shown out, projector views too. Give the new one to those who should stay.
replace-view-question = Replace the view link?
replaced-all = All three links are new. Save the owner link in place of the old one.
replaced-edit = The edit link is new. Your view link still works.
replaced-edit-and-view = The edit and view links are both new. Give them to those who should stay.
replaced-view = The view link is new. Give it to those who should stay.
share-can-view = Can view
share-copy-by-hand = The link is selected. Copy it from there.
share-edit-meaning = Anyone with this link can draw on the board.
share-here = Open at the place I am looking at
share-keep-warning = Anyone who uses this browser can then open the board as its owner.
share-kind-of-link = Kind of link
share-link = Link
share-link-dead = This link no longer works. Replace it to make a new one.
share-local-only = This address works only on this computer. To let others in, start the relay with { $option } and open it by this computer’s name.
share-offline = The links will be here once the relay can be reached.
share-owner-meaning = This link controls the board. Keep it safe, and share it only with co-owners.
share-qr-code = QR code of the link
share-replace-this-link = Replace this link…
share-show-its-qr-code = Show its QR code
share-this-board = Share this board
share-view-meaning = Anyone with this link can watch the board live, but not change it.
storage-forbidden = This browser doesn’t allow the page to keep anything.

## Styles

style-align = Align
style-another-colour = Another colour
style-arrow = Arrow
style-bar = Bar
style-blue = Blue
style-bottom = Bottom
style-centre = Centre
style-colour = Colour
style-corners = Corners
style-cross-hatched = Cross-hatched
style-curved = Curved
style-dashed = Dashed
style-diamond = Diamond
style-dot = Dot
style-dotted = Dotted
style-elbowed = Elbowed
style-end = End
style-end-arrowhead = End arrowhead
style-erase = Erase
style-fill = Fill
style-fixed-width = Fixed width
style-follows-pressure = Follows pressure
style-font = Font
style-green = Green
style-grey = Grey
style-hand-drawn = Hand-drawn
style-handwriting = Handwriting
style-hatched = Hatched
style-highlight = Highlight
style-ink = Ink
style-l = L
style-left = Left
style-line = Line
style-look = Look
style-m = M
style-medium = Medium
style-middle = Middle
style-mono = Mono
style-neat = Neat
style-nib = Nib
style-none = None
style-opacity = Opacity
style-open-diamond = Open diamond
style-open-triangle = Open triangle
style-orange = Orange
style-paper = Paper
style-parts-of-ink = Parts of ink
style-pattern = Pattern
style-pink = Pink
style-position = Position
style-red = Red
style-right = Right
style-ring = Ring
style-round = Round
style-route = Route
style-s = S
style-sans = Sans
style-scribbled = Scribbled
style-sharp = Sharp
style-solid = Solid
style-solid-fill = Solid fill
style-start = Start
style-start-arrowhead = Start arrowhead
style-straight = Straight
style-text-size = Text size
style-thick = Thick
style-thin = Thin
style-top = Top
style-triangle = Triangle
style-very-thick = Very thick
style-violet = Violet
style-whole-objects = Whole objects
style-width = Width
style-xl = XL
style-yellow = Yellow
style-zigzag = Zigzag

## Files and the clipboard

drawing-empty = { $name } is a drawing with nothing in it.
drawing-not-placed = { $name } could not be put on the board.
drawing-cut-short = { $name } is cut short ({ $cause }). Copy or save it again.
drawing-damaged = { $name } is damaged: { $cause }.
drawing-file-empty = { $name } is empty.
drawing-newer = { $name } is in version { $version } of the format, which needs a newer Quadboard.
drawing-too-large = { $name } is too large: { $cause }.
drawing-unknown-format = { $name } is not an Excalidraw or Quadboard drawing: { $cause }.
export-continues = The export goes on. To watch or cancel it, choose Export again.
export-differs = Not everything came through as it is on the board.
export-downloading = Downloading: { $percent }%
export-excalidraw = To go on editing there
export-failed = Nothing was exported: { $cause }.
export-format = Format
export-heading = Export
export-in-view = In view
export-lacks-refused = Your changes that were not saved are not in it.
export-making = Making the file: { $seconds } s
export-no-background = No background
export-partial = Exported, but not all as it is.
export-pdf = A page for each frame
export-png = A picture, for slides and messages
export-quadboard = An exact copy, to import again
export-saving = Saving your latest changes
export-selection = Selection
export-svg = A picture that is sharp at any size
export-unsaved = the relay doesn’t have your latest changes. Wait for them to be saved, or choose “Download unsaved changes” in the menu
export-waiting = Waiting for a relay
export-what-to-export = What to export
exported = Exported
file-not-added = { $problem } Nothing of it was added.
file-too-large = { $name } is { $mib } MiB, and the limit for a file opened in the page is { $limit } MiB.
file-unreadable = { $name } can’t be read: { $cause }.
files-added = Added { $added } of { $count } files
import-differs = Not everything came through as it was.
pdf-add = Add slides
pdf-added = { $count ->
    [one] Added { $count } slide from { $name }.
   *[other] Added { $count } slides from { $name }.
}
pdf-all-pages = All, or such as 1-3, 7
pdf-blanked = { $count ->
    [one] { $count } slide is no longer in the PDF, and is blank but for its ink.
   *[other] { $count } slides are no longer in the PDF, and are blank but for their ink.
}
pdf-heading = Import a PDF
pdf-name-and-pages = { $count ->
    [one] { $name }, { $count } page
   *[other] { $name }, { $count } pages
}
pdf-deck-locked = The owner has locked this deck, so only they can replace it.
pdf-no-deck = The board has no deck to replace.
pdf-not-listed = The relay couldn't list the board's slides. Try again.
pdf-pages = Pages
pdf-password = Password
pdf-reading = Reading the pages… { $seconds } s
pdf-replace = Replace the deck
pdf-replace-advice = Replacing puts each page on the slide that it corrects, and keeps the ink.
pdf-replaced = { $count ->
    [one] Replaced { $count } slide.
   *[other] Replaced { $count } slides.
}
pdf-sending = Sending… { $percent }%
pdf-too-many-to-replace = The board has too many pages for the relay to list, so none can be replaced.
pdf-unlike = The file has little in common with the old deck. Undo brings that back.
pdf-waiting = Waiting for a connection…
imported-clipboard = Imported the clipboard
imported-contents = It has { $contents }.
imported-file = Imported { $name }
imported-files = { $count ->
    [one] Imported { $count } file.
   *[other] Imported { $count } files.
}
imported-from = Imported { $contents } from { $name }.
may-not-write-now = The board’s owner has made it read-only for now.
may-only-view = This link only lets you view the board.
paste-add-to-the-board = Add to the board
paste-advice = The browser doesn’t let a menu read the clipboard. Paste into this box, and it goes on the board.
paste-has-no-words = What you copied has no words. Finish typing to paste it on the board.
paste-here = Paste here
picture-damaged = { $name } is damaged, or is a kind of picture that this browser can’t show.
picture-heic = { $name } is a HEIC photo, which this browser can’t read. Add it in Safari, or as a JPEG.
picture-over-limit = { $name } is { $mib } MiB, and the limit for a picture is { $limit } MiB.
picture-too-large = { $name } is too large a picture.
picture-unconvertible = { $name } can’t be converted.
picture-unknown = { $name } is not a PNG, JPEG, GIF, WebP, AVIF, BMP or SVG picture.
report = Report
report-ok = OK
the-clipboard = The clipboard
too-many-files = That is { $count } files. Add { $most } at a time at most.

## What is wrong with a file. Each follows a colon, as in `drawing-damaged`; a `file-subject-` is a part of another

file-element-has-no-type = element { $number } has no "type"
file-element-too-large = { $name } holds over 64 KiB of text, points or data
file-ends-early = it ends after { $length } bytes
file-has-no-elements = it has no list of "elements"
file-has-no-type = it is JSON without "type": "excalidraw"
file-inner-cut-short = the drawing inside it has no end
file-inner-damaged = the drawing inside it can't be unpacked
file-inner-too-large = the drawing inside it unpacks to over { $limit } MiB
file-is-library = it is a library. Place its items in Excalidraw, and save that drawing
file-is-not-text = it holds bytes that no text has. Save it as UTF-8
file-is-not-json = it is not JSON
file-is-not-csv = it is not text. In the spreadsheet, save it as CSV UTF-8
file-is-other-json = it is JSON of type "{ $name }"
file-is-picture = it is a picture with no drawing in it. In Excalidraw, use "Save to disk", or export with "Embed scene"
file-is-tldraw = it is a tldraw file
file-is-utf16 = it is UTF-16 text. Save it as UTF-8
file-json-fault = its JSON has a fault: { $error }
file-json-stops = the JSON stops on line { $line }
file-over-limit = { $what } is { $length } MiB, and the limit is { $limit } MiB
file-past-edge = { $element } reaches past the board's edge, { $limit } units from the origin
file-quote-not-closed = a quotation mark in the row on line { $line } is never closed
file-subject-element = element { $number } ({ $name })
file-subject-element-image = the image of { $element }
file-subject-image = an image in it
file-subject-whole = it
file-text-too-long = { $name } has { $length } KiB of text, and the limit is { $limit } KiB
file-too-many-words = it has over { $limit } MiB of text. Split it into parts
file-wrong-checksum = its checksum is wrong
file-wrong-field = "{ $key }" of { $element } is not { $expected ->
        [number] a number
        [flag] true or false
        [id] an id
        [ids] a list of ids
        [numbers] a list of numbers
        [points] a list of [x, y] pairs
       *[text] text
    }

## What didn't come through an import or an export. `note-repeated` ends each with its full stop

element-counts = { $total ->
        [0] 0 elements
        [one] 1 element ({ $counts })
       *[other] { $total } elements ({ $counts })
    }
note-canvas-colour = The canvas colour was left out: a board's paper follows the theme
note-dark-canvas = The canvas was dark, so light and dark colours were swapped to suit a board's paper
note-element-image-damaged = The image of { $element } is damaged, or is not a picture that browsers show, so it has a placeholder
note-element-image-missing = The image of { $element } is missing from the file, so it has a placeholder
note-image-left-out = An image is missing or can't be read, so it is not in the export
note-image-not-in-file = An image is missing from the file, and has a placeholder
note-image-placeholder = An image is missing or can't be read, so it has a placeholder
note-install-fonts = On Debian or Ubuntu, its host can run "apt install { $packages }" and restart it.
note-more = Something more was left out or shown differently
note-formula-as-source = The formula { $formula } shows as its source. { $problem }
note-link-left-out = A link that doesn’t start with https://, http:// or mailto: keeps only its words
note-not-utf8 = The file isn’t UTF-8, so it was read as Windows-1252. If letters look wrong, save it as UTF-8
note-picture-left-out = Pictures in the text were left out. Add them as files
note-newer-object = An object from a newer Quadboard was left out
note-newer-part = A part that a newer Quadboard wrote was left out
note-no-font = The relay has no font for { $characters }.
note-no-font-for-many = The relay has no font for { $characters } and others.
note-on-no-page = An object far from every frame is on no page
note-repeated = { $times ->
        [one] { $note }.
       *[other] { $note } ({ $times } times).
    }
note-scaled-down = The picture was scaled down to { $width } by { $height } pixels. For more detail, export a part, or SVG or PDF
note-svg-keeps-text = An SVG export keeps them as text.
note-svg-simplified = An SVG image has HTML or CSS variables in it, of which only the words and plain colours are drawn
note-unknown-arrowhead = The arrowhead "{ $name }" is shown as a plainer one, and kept for export
note-western-encoding = It is not in UTF-8, so it was read as Western European. If letters look wrong, save it as CSV UTF-8
note-unknown-element = An element of type "{ $name }" has a placeholder, and is kept for export
note-unknown-value = The { $key } "{ $value }" is unknown, so the default is used

## Editing

actions = Actions
address = Address
align-bottoms = Align bottoms
align-centres = Align centres
align-left-edges = Align left edges
align-middles = Align middles
align-right-edges = Align right edges
align-tops = Align tops
arrange = Arrange
bring-forward = Bring forward
bring-to-front = Bring to front
connect = Connect
crop = Crop
cut = Cut
delete = Delete
drawing-to-import = Drawing to import
duplicate = Duplicate
edit-text = Edit text
flip-across = Flip across
flip-upside-down = Flip upside down
group = Group
line-up = Line up
link-advice = A web or mail address, or a place on this board copied from the address bar. Leave it empty for no link.
link-heading = Link to
link-is-editors = Everyone who can see this board will be able to edit that one. Save again to allow that, or give its view link.
link-is-unknown = This link holds a key to another board, which everyone here will get. If it is that board’s view link, save again.
link-to = Link to…
link-was-owners = That was the other board’s owner link, which everyone here could read. This is its view link instead.
lock = Lock
more-actions = More actions
open-link = Open link
paste = Paste
pictures-to-add = Pictures to add
save = Save
select-all = Select all
send-backward = Send backward
send-to-back = Send to back
space-evenly-across = Space evenly across
space-evenly-down = Space evenly down
quick-pen = Pen { $number }
quick-pens = Quick pens
style = Style
table-column-after = Add a column to the right
table-column-before = Add a column to the left
table-delete-column = Delete this column
table-delete-row = Delete this row
table-header = Header row
table-row-after = Add a row below
table-row-before = Add a row above
ungroup = Ungroup
unlock = Unlock

## What the editor says. A `spoken-` message is for a screen reader, and $what is all that it has said so far

claimed = { $name } is working on that.
claimed-caption = { $name } is editing
claimed-typing-below = { $name } is working on that, so your words go below it.
crop-caption = Drag a side or a corner to crop
edit-too-large = That is too large to add: { $cause }.
frame-name = Frame { $number }
groups-too-deep = Groups nest { $most } deep at most.
kind-noun = { $kind ->
    [arrow] Arrow
    [diamond] Diamond
    [ellipse] Ellipse
    [frame] Frame
    [highlight] Highlight
    [image] Image
    [line] Line
    [note] Sticky note
    [page] PDF page
    [rectangle] Rectangle
    [stroke] Pen stroke
    [table] Table
    [text] Text
    [triangle] Triangle
   *[other] Imported object
}
link-not-opened = Only links that start with https://, http:// or mailto: can be opened.
link-on-this-board = A place on this board
link-other-scheme = A link must start with https://, http:// or mailto:
link-to-another-board = Another board at { $address }
link-too-long = A link can be { $most } kB long at most.
locked-caption = Locked
locked-by-owner-caption = Locked by the owner
nothing-to-fit = There is nothing on this board yet.
owner-link-pasted = That was your owner link. The view link was pasted in its place.
pasted-text-too-long = That text is { $size } kB, and one text holds { $most } kB at most.
selection-partial = That is too much to select at once. { $count } objects are selected.
spoken-from = { $what }, from { $shape }
spoken-group = Group of { $count }
spoken-kept = { $count } kept selected. Tab adds another.
spoken-locked = { $what }, locked
spoken-stop = { $what }. { $number } of { $count }.
spoken-table = Table, { $rows } down and { $columns } across
spoken-to = { $what }, to { $shape }
spoken-with-link = { $what }, with a link
spoken-with-words = { $what }: { $words }
formatting = Formatting
format-bold = Bold
format-italic = Italic
format-strike = Strike through
format-heading = Heading
format-bullets = Bulleted list
format-numbers = Numbered list
format-link = Link in the text
format-code = Code
format-formula = Formula in LaTeX
text-preview = Preview
formula-unknown-command = There is no command { $command }.
formula-open-brace = A brace is opened and never closed.
formula-fault = LaTeX can’t read this: { $detail }.
formula-expands-too-far = Its macros or brackets go too deep, or never end.
formula-too-large = It is too large to set. Split it into smaller formulas.
formula-too-long = One formula holds { $most } kB at most. Split it.
formula-no-room = This text has no room for more formulas. Start another.
formula-not-set = It wasn’t set: { $cause }.
formula-left-as-source = A formula shows as its source. { $problem }
formulas-wait = Your words are kept, but formulas show as their source for now: { $cause }.
pasted-without-formatting = The words were pasted without their formatting. { $problem }
table-cell-over-limit = a cell in row { $row } has over { $most } kB of text
table-over-limit = { $rows ->
        [one] { $rows } row
       *[other] { $rows } rows
    } by { $columns ->
        [one] { $columns } column
       *[other] { $columns } columns
    } is over a table’s limit of { $most_rows } rows, { $most_columns } columns and { $most_cells } cells
table-partly-loaded = Part of this table hasn’t loaded, so a copy would lack it, and it can’t be pasted over.
table-too-large = That won’t fit in a table: { $cause }.
text-too-long = One text holds { $most } kB at most. Start another.
too-much-unsaved = Too much work is waiting to be saved. Reconnect before you add more.
tapped-redo = Redone, by a tap with three fingers.
tapped-undo = Undone, by a tap with two fingers. Three redo.
undo-spared = Someone else has worked on that since, so it stays. You can still delete it.

## Why a relay refuses. In English these must match the relay's own words, which web/src/refusals.rs checks

refusal-door-closed = The board's owner has closed it to newcomers for now.
refusal-full = Every seat at this board is taken. Try again when someone has left.
refusal-purged = This board has been deleted for good.
refusal-read-only = You may view this board, but not change it.
refusal-removed = The board's owner has removed you from it.
refusal-revoked = The board's owner has replaced this link. Ask for the new one.
refusal-stamp = The change is dated in the future, or signed by someone else.
refusal-unknown = The relay refused, for a reason that this version doesn't know.
refusal-version = The relay runs another version of Quadboard. Reload the page.
refusal-wrong-key = This link opens no board here. Check that it was copied whole.

# Each ends with the name of a `Cause`, in protocol/src/session/cause.rs.
relay-cause-Starting = The relay has just started, and is looking for its cluster.
relay-cause-Stopping = The relay is stopping.
relay-cause-CatchingUp = The relay is catching up with its cluster.
relay-cause-CutOff = The relay lacks changes that it cannot fetch from its cluster.
relay-cause-NoKeeper = This relay has no disk, and no keeper is in reach to save to.
relay-cause-Damaged = The relay has found damage in its data.
relay-cause-Mended = The relay has just mended its data.
relay-cause-AnotherCanSave = The relay cannot save, and another in its cluster can.
relay-cause-CannotSave = The relay cannot save: { $error }.
relay-cause-CannotRead = The relay cannot read its data: { $error }.
relay-cause-BehindWithSaving = The relay is behind with saving.
relay-cause-LinkNotYetKnown = The relay is asking the rest of its cluster about this link.
relay-cause-SlowToSave = The relay is slow to save.
relay-cause-ImageNotHereYet = This relay may not have that image yet.
relay-cause-DiskTooFull = That needs { $needed } on the relay's disk, which has { $room }. Make room first.
relay-cause-Malformed = The page sent { $error }.
relay-cause-NotBinary = Messages must be binary.
relay-cause-NoHello = The page spoke before it said hello.
relay-cause-SecondHello = The page said hello twice.
relay-cause-TooManyRegions = The page watches too many regions.
relay-cause-TooManyRequests = The page asked for more than it has read.
relay-cause-SlowReader = The connection fell too far behind.
relay-cause-Reconnected = The page has connected again.
relay-cause-MalformedReply = The relay sent { $error }.
relay-cause-MessageTooLarge = A message is over the limit of { $limit } bytes.
relay-cause-StillSaving = Your earlier changes are still being saved.
relay-cause-EditTooLarge = An edit of { $size } bytes is over the limit of { $limit }.
relay-cause-ObjectTooLarge = The object would grow too large.
relay-cause-BoardTooLarge = The board has reached this relay's limit of { $limit } bytes.
relay-cause-ReservedRegister = The edit writes something that only a relay may.
relay-cause-LockedByOwner = The board's owner has locked that slide. Only an owner can change it.
relay-cause-PaperNeedsEditLink = The paper was not changed. That takes the edit link, while the board is not read-only.
relay-cause-TitleNeedsEditLink = The title was not changed. That takes the edit link.
relay-cause-TitleNotSaved = The title was not changed. { $error }
relay-cause-TitleIsReadOnly = The title was not changed. The board is read-only for now.
relay-cause-NeedsOwner = Only an owner can do that.
relay-cause-NeedsOwnerToReplaceLink = Only the owner can replace a link.
relay-cause-NeedsPenToPresent = Only an owner, or whoever has the pen, can present.
relay-cause-KeyUsedBefore = The new key has been used on this board before.
relay-cause-PersonHasLeft = They have left.
relay-cause-RelayTooOld = This relay is too old to do that.
relay-cause-NeedsOwnerLink = That needs the board's owner link.
relay-cause-UnknownAuthor = Nobody with that id has changed this board.
relay-cause-TimeInFuture = { $time } is in the future: it is now { $now }. Check the time's zone.
relay-cause-AllEditsMisdated = That time can't be placed: a relay with a fast clock has written to this board, so every edit is dated in the future. Give one of the moments that its history lists.
relay-cause-LaterEditsMisdated = That time can't be placed: a relay with a fast clock has written to this board, so every edit after { $time } is dated in the future. Give one of the moments that its history lists.
relay-cause-NoSuchImage = This board has no such image.
relay-cause-ImageUnreadable = The relay can't read this image to take out what is hidden in it, so a view link doesn't get it. Add it again as a PNG or a JPEG.
relay-cause-NoSuchFrame = The board has no such frame.
relay-cause-NotPdf = The file is not a PDF.
relay-cause-PdfCutShort = The PDF is cut short. Copy or save it again.
relay-cause-PdfDamaged = The PDF is damaged, and its pages can't be found.
relay-cause-PdfPageDamaged = Page { $page } of the PDF is damaged. Leave it out, or save the PDF again.
relay-cause-PdfNeedsPassword = The PDF needs a password.
relay-cause-PdfWrongPassword = That is not the PDF's password.
relay-cause-PdfEncryption = The PDF is encrypted in a way that the relay can't read. Save it again without protection.
relay-cause-PdfTooLarge = The PDF is over the limit of { $limit }.
relay-cause-PdfTooManyPages = That is { $count } pages, and the limit is { $limit } at a time. Choose fewer.
relay-cause-PdfPageTooLarge = Page { $page } of the PDF is over this relay's limit of { $limit } for one page. Leave it out, or make its pictures smaller.
relay-cause-PdfTooSlow = The PDF took more than { $seconds } seconds to read, which is the limit.
relay-cause-PdfUnreadable = The PDF is damaged, or needs more than the limit of { $limit } of memory to read.
relay-cause-PdfBadPages = Choose pages from 1 to { $count }, as in 1-3, 7, 9-.
relay-cause-NoSuchPage = This board shows no such page.
relay-cause-ImageTooLarge = The image is over this relay's limit of { $limit }.
relay-cause-ImageTooSlow = The image came too slowly.
relay-cause-ImageCutShort = The image was cut short.
relay-cause-RequestTooLarge = The request is over this relay's limit of { $limit }.
relay-cause-RequestTooSlow = The request came too slowly.
relay-cause-RequestCutShort = The request was cut short.
relay-cause-NoRoomForTransfer = The relay has no room on its disk for this transfer just now. Try again shortly.
relay-cause-TooManyConnections = This relay is at its limit of { $limit } connections.
relay-cause-NotOwnAddress = This relay can't tell that { $origin } is its own address. If it is, start the relay with --public-url and that address.
relay-cause-ForeignPage = This relay doesn't serve pages from that address. Behind a proxy, pass on the Host header or set --public-url.
relay-cause-NeedsCreateKey = This relay makes boards only with its create key.
relay-cause-WrongCreateKey = That is not this relay's create key.
relay-cause-TooManyGuesses = Too many wrong create keys are coming from your address. Try again shortly.
relay-cause-TooManyBoards = This relay makes at most { $limit } boards a minute.
relay-cause-KeeperOutOfReach = This relay has no disk, and no keeper is in reach.
relay-cause-KeeperSilent = This relay has no disk, and its keeper doesn't answer.
relay-cause-KeeperStopped = This relay has no disk, and its keeper stopped answering.
relay-cause-KeeperBusy = This relay has no disk, and too many requests are waiting for its keeper.

## History

delete-board = Delete board…
delete-board-confirm = Delete for good
delete-board-effect = The board, its history and its images are wiped from every relay, and its links stop working. This can’t be undone.
delete-board-question = Delete this board?
history = History
history-all = All changes
history-changes = Changes
history-close = Close history
history-edits = { $count ->
    [one] { $time } · { $count } edit
   *[other] { $time } · { $count } edits
}
history-empty = No changes yet
history-failed = The history can’t be read: { $cause }
history-loading = Loading…
history-moment = Moment
history-now = Now
history-since = Changes since { $when }
past-failed = It can’t be shown: { $cause }
past-partial = Zoom in to see all of it.
purge = Purge deleted content…
purge-confirm = Purge for good
purge-done = The deleted content is gone for good.
purge-effect = Everything that was erased or typed over is wiped from every relay. What is on the board now stays. Neither undo nor history can bring the rest back.
purge-failed = The purge didn’t finish: { $cause }
purge-question = Purge deleted content?
purge-unanswered = The purge may not have finished: { $cause }
request-garbled = the relay’s answer is garbled
restore = Restore
restore-effect = Every later change is undone for everyone. You can undo this in the list.
restore-effect-many = Every later change is undone for everyone, including the work of { $names } and { $others } others. You can undo this in the list.
restore-effect-one = Every later change is undone for everyone, including the work of { $name }. You can undo this in the list.
restore-effect-some = Every later change is undone for everyone, including the work of { $names } and { $last }. You can undo this in the list.
restore-failed = Nothing was restored: { $cause }
restore-question = Restore the board to { $time }?
restore-question-again = Someone else has just written. Restore anyway?
rewind-done = Changed { object-count }. You can undo that in the list.
rewind-failed = That didn’t finish: { $cause }
rewind-needless = Nothing needed changing.
rewind-unanswered = That may not have finished: { $cause }
take-back = Take back
take-back-effect = All that they have done on this board is undone for everyone. You can undo this in the list.
take-back-effect-since = All that they have done on this board since { $time } is undone for everyone. You can undo this in the list.
take-back-label = Take back: { $name }
take-back-question = Take back the changes by { $name }?
undo-effect = What it changed is put back for everyone, except where it has changed since.
undo-label = Undo: { $name }
undo-question = Undo “{ $name }”?

## Lessons

buzz = Buzz
buzzed = Buzzed
buzzer-advice = Everyone gets a button. The quickest reaction wins, however slow their connection.
buzzer-checking = Checking everyone’s time…
buzzer-default-question = Who is first?
buzzer-nobody = Nobody has pressed yet.
buzzer-placeholder = Question (or ask it aloud)
buzzer-question = Question
buzzer-tally = { $count } pressed.
buzzer-tally-and-own = { $count } pressed. You took { $time }.
buzzer-winner = { $name } was first.
buzzer-you-won = You were first!
following = Following { $name }
following-waiting = Waiting for { $name }
give-pen-to = Give the pen to { $name }
hand-raised = { $name } raised a hand
hands-raised = { $name } and { $count } more
lesson-ask = Ask
lesson-ask-again = Ask again
lesson-ask-with-the-buzzer = Ask with the buzzer
lesson-buzzer = Buzzer
lesson-close-the-buzzer = Close the buzzer
lesson-closed-to-newcomers = Closed to newcomers
lesson-find-a-person = Find a person
lesson-follow = Follow
lesson-full-screen = Full screen
lesson-give-the-pen = Give the pen
lesson-let-back-in = Let back in
lesson-lower-all-hands = Lower all hands
lesson-lower-this-hand = Lower this hand
lesson-next-slide = Next slide
lesson-present = Present
lesson-presenting = Presenting
lesson-previous-slide = Previous slide
lesson-read-only-for-editors = Read-only for editors
lesson-seat-limit = Seat limit
lesson-stop = Stop
lesson-stop-following = Stop following
lesson-take-it-back = Take it back
lower-hand = Lower hand
lower-hand-of = Lower the hand of { $name }
made-read-only = The owner has made the board read-only.
may-edit-again = You can edit the board again.
pen-holder = { $name } has the pen
pen-lost = You no longer have the pen.
pen-yours = You have the pen
person-left = { $name } has left.
presenter-name = { $name } is presenting
presenter-replaced = { $name } has taken over presenting.
presenter-stopped = { $name } has stopped presenting.
projector-offline = The projector view needs a connection to the relay.
raise-hand = Raise hand
read-only-reason = The owner made it read-only
remove-person = Remove { $name }
remove-person-confirm = Remove
remove-person-effect = They are shown out, and that browser stays out until you let it back in. The link still works in another, so close the door or replace the link as well.
remove-person-question = Remove { $name }?
roll-count = { $count } here
roll-editing = Editing
roll-found = { $count } found
roll-has-pen = Has the pen
roll-left = Has left
roll-out-of-list = No longer among the first
roll-partial = First { $shown } of { $count } here
roll-reconnecting = Reconnecting
roll-removed = Removed
seat-limit-invalid = The seat limit is a whole number in digits alone, or empty for no limit.
seat-limit-none = None
take-pen-from = Take the pen from { $name }

## Slides and paper

frame-clip = Cut pictures at the edge
frame-make-slide = Use as a slide
frame-not-a-slide = Don’t use as a slide
frame-unclip = Show pictures whole
help-turn-slides = Previous, next slide
key-page-down = PgDn
key-page-up = PgUp
no-slides = No slides yet. Each frame is a slide.
paper-advice = Everyone sees it, and it is in every export.
paper-as-the-board = Use the board’s paper
paper-dotted = Dotted
paper-menu = Paper…
paper-of-board = The board’s paper
paper-of-slide = This slide’s paper
paper-plain = Plain
paper-ruled = Ruled
paper-squared = Squared
paper-white = White
slide-actions = Slide actions
slide-add-blank = Add a blank page
slide-delete = Delete slide…
slide-delete-effect = Everything on it is deleted too, for everyone. What is written beside it stays. You can undo this.
slide-delete-question = Delete slide { $number }?
slide-is-skipped = { $what }, skipped
slide-lock = Lock slide
slide-move-earlier = Move earlier
slide-move-later = Move later
slide-no-room = There is no free space near that slide, so no page was added.
slide-not-loaded = Not all that is on that slide could be fetched, so it was left as it is.
slide-number = Slide { $number }
slide-number-and-name = Slide { $number }: { $name }
slide-skip = Skip slide
slides = Slides
slides-close = Close the slides
slides-from-pictures = Make slides of pictures
slides-order-locked = That would reorder slides that the owner has locked, so nothing was changed.

## The X-ray

size-bytes = { $amount } B
size-kilobytes = { $amount } kB
size-megabytes = { $amount } MB
size-gigabytes = { $amount } GB
xray-an-update = Just changed
xray-as-a-picture = Sent as a picture
xray-close-the-x-ray = Close the X-ray
xray-complete = Sent in full
xray-details = Details
xray-edge-route = { $route }, edge
xray-everything = Everything would cost
xray-heading = You get only what you look at
xray-map-label = Map of the cells round your screen
xray-memory = In memory: { $objects } of objects, { $bitmaps } of bitmaps.
xray-method = “Everything” is the whole board, and all that has been drawn on it while you watched. Neither figure counts the page itself, fonts or images.
xray-no-relay = No relay can be reached.
xray-no-saving = No saving so far: sending the whole board would have cost no more.
xray-objects = { $count ->
    [one] You hold { $held } of { $count } object.
   *[other] You hold { $held } of { $count } objects.
}
xray-one-relay = One relay serves this board.
xray-relay-count = { $count } relays share this board.
xray-relay-joined = The relay “{ $name }” has joined. The ring now has { $count }.
xray-relay-left = { $count ->
    [one] The relay “{ $name }” has gone. One relay carries on.
   *[other] The relay “{ $name }” has gone. The other { $count } carry on in a smaller ring.
}
xray-relays = Relays
xray-share = That is { $percent }% of everything.
xray-stale = Seen earlier
xray-tiny-share = That is under 1% of everything.
xray-token = The token goes round { $count } relays in { $millis } ms.
xray-unknown = On its way
xray-you = You have received
xray-your-relay = yours
xray-your-screen = Your screen

## A link's tour

tour-closer =
    Closer in, you are sent
    only what is round your screen.
tour-closest =
    { $times } times closer,
    and still sharp.
tour-pictures =
    One board, { $count } objects.
    From afar, you get only a picture.
tour-replay = Replay tour
tour-skip = Skip
tour-start = One board.
tour-visit = Visit someone
tour-whole = { $count ->
    [one] One board, { $count } object.
   *[other] One board, { $count } objects.
}

## Help

help-add-a-connected-shape = Add a connected shape
help-backward-forward = Backward, forward
help-connect-two-shapes = Connect two shapes
help-constrain = Keep straight, square or in proportion
help-copy-paste = Copy, paste
help-drag-a-copy = Drag a copy, or grow from the centre
help-edit-text-crop-picture = Edit text, crop a picture
help-editing = Editing
help-fit-the-selection = Fit the selection
help-flip = Flip
help-getting-around = Getting around
help-good-to-know = Good to know
help-keep-selected = Keep it selected, and go on
help-leave-the-board = Leave the board
help-lock-unlock = Lock, unlock
help-next-pen = Next quick pen
help-next-object-in-view = Next object in view
help-next-cell = In a table, the next cell, or the one below
help-no-snapping = Don’t snap, don’t attach an arrow
help-nudge-further-with-shift = Nudge, further with Shift
help-pan = Pan
help-picture = Picture
help-place-the-chosen-shape = Place the chosen shape
help-resize = Resize
help-shortcuts-and-tips = Shortcuts and tips
help-styles-menu = Styles, menu
help-tip-arrows = An arrow that ends on a shape follows it. Drag its middle to bend it.
help-tip-lines = Click with the line or arrow tool to add one point at a time.
help-tip-paste = Paste or drop pictures, text and Excalidraw drawings.
help-tip-rest = Rest the pen at the end of a stroke to straighten a line or close a shape.
help-tip-taps = Tap with two fingers to undo, and with three to redo.
help-tip-stylus = With a stylus, fingers pan and your palm is ignored.
help-tip-text = Double-click to write, on the board or in a shape.
help-tip-undo = Undo takes back only your own work.
help-turn = Turn
help-undo-redo = Undo, redo
help-while-dragging = While dragging
help-while-typing = While typing
help-without-a-mouse = Without a mouse
help-zoom-in-out = Zoom in, out
