modules::export!(modules::latex::Latex);
