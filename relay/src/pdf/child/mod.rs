//! The child process: the only code that parses a PDF. It reads its input, writes its output, and
//! touches nothing else. hayro runs no script and fetches nothing.

mod annotations;
mod copy;
mod draw;
mod sight;
mod syntax;
mod used;
mod words;

use super::messages::{self, Copied, Drawn, Open, Part, Reply, Request};
use bytesize::ByteSize;
use copy::Copier;
use drawing::file::pdfs::{Forms, Pixels};
use drawing::render::{page_file, pdf::write_alone};
use hayro::RenderCache;
use hayro::hayro_interpret::InterpreterCache;
use hayro::hayro_syntax::object::{Dict, Object};
use hayro::hayro_syntax::{DecryptionError, LoadPdfError, Pdf, page::Page};
use protocol::session::Cause;
use serde_bytes::ByteBuf;
use std::io::{self, Read};
use std::sync::mpsc::{self, Receiver};

/// PDFs nest, and are read by recursion.
const STACK_BYTES: usize = 32 << 20;
/// How far from its ends a file has its header and its last line.
const END_BYTES: usize = 4096;
/// Far more than an import takes, but few enough to list.
const MAX_PAGES: u32 = 100_000;
/// What an object takes in a file beside its body, or a reference to it.
const OVERHEAD_BYTES: usize = 48;

/// Ends when the input does, so a child that is stuck doesn't outlive its relay.
pub fn run() -> anyhow::Result<()> {
    confine()?;
    let mut input = io::stdin().lock();
    let Open { length, password } = messages::decode(&messages::receive(&mut input)?)?;
    let mut file = vec![0; length.try_into()?];
    input.read_exact(&mut file)?;
    let (sender, requests) = mpsc::channel();
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        let _ = std::panic::catch_unwind(move || serve(open(file, &password), &requests));
        std::process::exit(1)
    })?;
    while let Ok(request) = messages::receive(&mut input) {
        sender.send(messages::decode(&request)?)?;
    }
    Ok(())
}

fn confine() -> io::Result<()> {
    // Other systems don't enforce a limit on memory.
    #[cfg(target_os = "linux")]
    {
        let (_, allowed) = rlimit::Resource::AS.get()?;
        let most = messages::MAX_MEMORY.0.min(allowed);
        rlimit::Resource::AS.set(most, most)?;
        // If the machine runs short, this is the process to end.
        let _ = std::fs::write("/proc/self/oom_score_adj", "1000");
    }
    // It can open no file or socket, and leaves no copy of its memory behind.
    #[cfg(unix)]
    for resource in [rlimit::Resource::NOFILE, rlimit::Resource::CORE] {
        resource.set(0, 0)?;
    }
    // Its priority stays as it is: on a busy machine, a lower one makes good pages run out of time.
    Ok(())
}

fn open(file: Vec<u8>, password: &str) -> Reply<Pdf> {
    let has = |part: &[u8], mark: &[u8]| part.windows(mark.len()).any(|window| window == mark);
    let end = file.iter().rposition(|&byte| byte > b' ').map_or(0, |last| last + 1);
    if !has(&file[..end.min(END_BYTES)], b"%PDF-") {
        return Err(Cause::NotPdf);
    }
    // hayro would make what it could of the start, and pages would go missing without a word.
    if !has(&file[end.saturating_sub(END_BYTES)..end], b"%%EOF") {
        return Err(Cause::PdfCutShort);
    }
    let pdf = Pdf::new_with_password(file, password).map_err(|error| match error {
        LoadPdfError::Decryption(DecryptionError::PasswordProtected) => match password {
            "" => Cause::PdfNeedsPassword,
            _ => Cause::PdfWrongPassword,
        },
        LoadPdfError::Decryption(_) => Cause::PdfEncryption,
        LoadPdfError::Invalid => Cause::PdfDamaged,
    })?;
    let catalog = pdf.xref().get::<Dict>(pdf.xref().root_id());
    let promised = catalog.and_then(|it| it.get::<Dict>("Pages")?.get::<u32>("Count"));
    match u32::try_from(pdf.pages().len()).unwrap_or(u32::MAX) {
        count if count < promised.unwrap_or(0).max(1) => Err(Cause::PdfDamaged),
        count if count > MAX_PAGES => Err(Cause::PdfTooManyPages { count, limit: MAX_PAGES }),
        _ => Ok(pdf),
    }
}

fn serve(opened: Reply<Pdf>, requests: &Receiver<Request>) -> io::Result<()> {
    let out = &mut io::BufWriter::new(io::stdout().lock());
    let pdf = match &opened {
        Ok(pdf) => pdf,
        Err(cause) => {
            return requests.iter().try_for_each(|_| messages::send(out, &Err::<(), _>(cause)));
        }
    };
    let mut cache = RenderCache::new();
    for (served, request) in requests.iter().enumerate() {
        // It has no bound of its own.
        if served % 32 == 31 {
            cache = RenderCache::new();
        }
        let draw = |index, shares, side| Ok(draw::pixels(page(pdf, index)?, &cache, shares, side));
        match request {
            Request::Count => messages::send(out, &Reply::Ok(pdf.pages().len() as u32)),
            Request::Part { pages, most_bytes } => {
                messages::send(out, &part(pdf, &pages, most_bytes))
            }
            Request::Forms { pages } => messages::send(out, &forms(pdf, &pages)),
            Request::Hiding { pages } => messages::send(out, &hiding(pdf, pages)),
            Request::Pixels { page, shares, side } => {
                let pixels: Reply<Pixels> = draw(page, shares, side);
                let drawn = pixels.map(|Pixels { width, height, rgba }| Drawn {
                    width,
                    height,
                    rgba: ByteBuf::from(rgba),
                });
                messages::send(out, &drawn)
            }
            Request::Picture { page, shares, side } => {
                let damaged = Cause::PdfPageDamaged { page: page.saturating_add(1) };
                let file =
                    draw(page, shares, side).and_then(|it| page_file::encode(&it).ok_or(damaged));
                messages::send(out, &file.map(ByteBuf::from))
            }
        }?;
    }
    Ok(())
}

fn page(pdf: &Pdf, index: u32) -> Reply<&Page<'_>> {
    pdf.pages().get(index as usize).ok_or(Cause::NoSuchPage)
}

fn forms(pdf: &Pdf, indexes: &[u32]) -> Reply<Copied> {
    let mut copier = Copier::new(pdf);
    for &index in indexes {
        copier.add_page(page(pdf, index)?);
    }
    let Forms { objects, pages, layers } = copier.finish();
    let objects = objects.into_iter().map(|it| (ByteBuf::from(it.body), it.references)).collect();
    Ok(Copied { objects, pages, layers })
}

fn hiding(pdf: &Pdf, indexes: Vec<u32>) -> Reply<Vec<u32>> {
    let (mut hiding, cache) = (Vec::new(), InterpreterCache::new());
    for index in indexes {
        let page = page(pdf, index)?;
        // Nothing on a layer that is off gets as far as being drawn.
        let has_hidden_layer = || {
            let mut copier = Copier::new(pdf);
            copier.add_page(page);
            copier.finish().layers.iter().any(|&(_, is_shown)| !is_shown)
        };
        let has_layers = pdf.xref().has_optional_content_groups();
        if has_layers && has_hidden_layer() || sight::of(page, &cache).hides_something {
            hiding.push(index);
        }
    }
    Ok(hiding)
}

fn part(pdf: &Pdf, indexes: &[u32], most_bytes: u64) -> Reply<Part> {
    let (mut copier, mut summaries, cache) =
        (Copier::new(pdf), Vec::new(), InterpreterCache::new());
    let (mut bytes, mut kept_objects) = (END_BYTES, 0);
    for &index in indexes {
        let page = page(pdf, index)?;
        if !has_its_content(page) {
            return Err(Cause::PdfPageDamaged { page: index + 1 });
        }
        let objects = copier.add_page(page);
        let sizes =
            objects.iter().map(|it| it.body.len() + OVERHEAD_BYTES * (1 + it.references.len()));
        bytes += sizes.sum::<usize>() + 4 * OVERHEAD_BYTES;
        if bytes as u64 > most_bytes {
            break;
        }
        kept_objects += objects.len();
        let mut sight = sight::of(page, &cache);
        let ground = sight.ground.take().unwrap_or_else(|| draw::thumbnail(page));
        summaries.push(words::summary(sight, is_dark(&ground)));
    }
    let (mut forms, mut file) = (copier.finish(), Vec::new());
    // A page that didn't fit was copied last, and nothing earlier names what it added.
    forms.objects.truncate(kept_objects);
    forms.pages.truncate(summaries.len());
    forms.layers.retain(|layer| layer.0 < kept_objects);
    if summaries.is_empty() {
        let (page, limit) = (indexes[0] + 1, ByteSize(most_bytes).to_string());
        return Err(Cause::PdfPageTooLarge { page, limit });
    }
    write_alone(&forms, &mut file).map_err(|_| Cause::PdfDamaged)?;
    Ok(Part { file: ByteBuf::from(file), pages: summaries })
}

/// Whether light ink would show better than dark ink on most of these colours.
fn is_dark(ground: &[[u8; 3]]) -> bool {
    let luma = |&[red, green, blue]: &[u8; 3]| {
        0.2126 * f32::from(red) + 0.7152 * f32::from(green) + 0.0722 * f32::from(blue)
    };
    2 * ground.iter().filter(|colour| luma(colour) < 110.0).count() > ground.len()
}

/// A page whose content is lost or can't be unpacked would come out blank.
fn has_its_content(page: &Page) -> bool {
    let is_readable = |part: Object| part.into_stream().is_some_and(|it| it.decoded_data().is_ok());
    match page.raw().get::<Object>("Contents") {
        Some(Object::Array(parts)) => {
            parts.iter::<Object>().map(is_readable).filter(|&it| it).count()
                == parts.raw_iter().count()
        }
        Some(Object::Null(_)) | None => page.raw().get_ref("Contents").is_none(),
        Some(_) => page.page_stream().is_some(),
    }
}
