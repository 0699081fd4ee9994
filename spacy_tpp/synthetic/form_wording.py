"""The wording of application forms, by language. Alternatives are separated by "|".

qualifier   Follows a key.
opener      Starts a question.
hint        Follows a key in brackets.
sentence    Keys within a sentence, separated by ";". Each is followed by ">" and a value type.
Others      Keys whose values have that type.
"""
# ruff: noqa: E501

FORM_WORDING = {
    "en": {
        "qualifier": "of applicant|of the child|of parent or guardian|of employer|for correspondence|at time of application|if different from above|of the organization|in case of emergency",
        "opener": "What is your|Please describe|How many|Why do you|Have you ever|Which|Give details of|If yes, state|Briefly explain|Total number of|Name and address of|When did",
        "hint": "street, number, postcode, town|as shown on passport|surname, first name|max. 200 words|please specify|if any|in block capitals|day/month/year",
        "sentence": "I, the undersigned>name;born on>birth_date;in>city;residing at>address|for the period from>date;to>date|Signed at>city;on>date|from>year;until>year;at>company|represented by>name;in the capacity of>department|If yes, where?>city;since>year",
        "name": "Full name|Next of kin|Applicant|Signature|Supervisor|Mother's name|Family doctor",
        "city": "Place|Town|Place of birth|District|County",
        "word": "Course|Subject|Degree|Native language|Religion|Field of study|Relationship|Level",
        "company": "School|University|Institution|Organization|Club|Health insurer",
    },
    "de": {
        "qualifier": "des Antragstellers|des Kindes|der Eltern|des Arbeitgebers|der/des Erziehungsberechtigten|für Rückfragen|des Kontoinhabers|der Einrichtung|im Notfall|des Vereins|(privat)|(dienstlich)",
        "opener": "Welche|Wie viele|Warum möchten Sie|Haben Sie bereits|Bitte beschreiben Sie|Anzahl der|Name und Anschrift des|Wenn ja,|Angaben zur|Kurze Darstellung der|Seit wann|Voraussichtlicher",
        "hint": "Straße, Nr., PLZ, Ort|laut Ausweis|ggf. Geburtsname|max. 200 Zeichen|bitte genau angeben|sofern bekannt|z. B. Schule, Studium|Monat/Jahr|tagsüber",
        "sentence": "Hiermit melde ich>name;geboren am>birth_date;in>city;wohnhaft in>address|für den Zeitraum vom>date;bis>date|Ort>city;den>date|von>year;bis>year;bei>company|vertreten durch>name;als>department|Herr/Frau>name;geb. am>birth_date|Wenn ja, wo?>city;seit>year|in Höhe von>amount;ab dem>date",
        "name": "Name, Vorname|Vor- und Zuname|Antragsteller/in|Unterschrift|Betreuer/in|Kontoinhaber/in|Hausarzt|Erziehungsberechtigte/r",
        "city": "Ort|Wohnort|Geburtsort|Gemeinde|Landkreis|Ortsteil",
        "town": "PLZ, Ort|PLZ/Wohnort|Postleitzahl und Ort",
        "street": "Straße, Nr.|Straße und Hausnummer|Strasse",
        "word": "Studienfach|Abschluss|Muttersprache|Konfession|Fachrichtung|Klasse|Tätigkeit|Thema|Sportart|Schulart",
        "company": "Schule|Universität|Einrichtung|Träger|Verein|Krankenkasse|Kreditinstitut|Ausbildungsbetrieb",
    },
    "fr": {
        "qualifier": "du demandeur|de l'enfant|du représentant légal|de l'employeur|de la structure|du responsable|en cas d'urgence|de l'association|du père|de la mère|de l'établissement",
        "opener": "Quel est votre|Nombre de|Avez-vous déjà|Décrivez|Si oui, précisez|Nom et adresse de|Pourquoi souhaitez-vous|Description de|Date prévue de|Montant total des|Indiquez|Quelles sont les",
        "hint": "n°, rue, code postal, commune|en majuscules|nom et prénom|10 lignes maximum|précisez|le cas échéant|s'il y a lieu|jj/mm/aaaa|obligatoire",
        "sentence": "Je soussigné(e)>name;né(e) le>birth_date;à>city;demeurant>address|pour la période du>date;au>date|Fait à>city;le>date|Fait à>city;Le>date;Signature>last_name|de>year;à>year;chez>company|représenté(e) par>name;en qualité de>department|M./Mme>name;autorise mon enfant>name|délivré le>date;par>company",
        "name": "Nom et prénom|NOM Prénom|Demandeur|Signature|Responsable légal|Personne à prévenir|Médecin|Nom de naissance",
        "city": "Commune|Ville|Lieu de naissance|Localité|Lieu-dit|Département",
        "town": "Code postal et ville|CP / Commune",
        "street": "Adresse|N° et voie|Rue|Domicile",
        "word": "Filière|Diplôme|Langue maternelle|Discipline|Classe|Lien de parenté|Niveau|Activité|Qualité|Intitulé",
        "company": "École|Université|Établissement|Organisme|Association|Mutuelle|Raison sociale|Structure",
    },
    "pt": {
        "qualifier": "do requerente|do aluno|do responsável|da empresa|para contato|do candidato|da instituição|do(a) orientador(a)|do pai|da mãe|do projeto|do encarregado de educação",
        "opener": "Qual é o seu|Número de|Você já|Descreva|Se sim, qual|Nome e endereço do|Por que deseja|Justificativa da|Data prevista para|Valor total dos|Informe|Quantas",
        "hint": "rua, número, bairro|sem abreviações|por extenso|máximo 10 linhas|especificar|se houver|com DDD|dd/mm/aaaa|letra de forma",
        "sentence": "Eu,>name;portador(a) do RG nº>account;CPF nº>taxid;residente em>address|no período de>date;a>date|Local>city;Data>date|nascido(a) em>birth_date;natural de>city|representada por>name;na qualidade de>department|matriculado(a) no curso de>word;turma>short_code|Rua>street;Nº>count;Compl.>short_code;Bairro>city;UF>AA",
        "name": "Nome completo|Requerente|Assinatura|Responsável|Filiação|Orientador(a)|Nome social|Coordenador",
        "city": "Bairro|Cidade|Município|Naturalidade|Freguesia|Concelho|Localidade|Campus",
        "street": "Endereço|Logradouro|Morada|Rua/Av.",
        "account": "RG|Matrícula|Identidade|Agência|Conta corrente|PIS/PASEP|Título de eleitor",
        "AA|AAA/AA": "UF|Estado|Órgão emissor",
        "word": "Curso|Titulação|Escolaridade|Área|Turno|Parentesco|Complemento|Cargo/Função|Modalidade|Disciplina",
        "company": "Escola|Universidade|Instituição|Entidade|Órgão|Unidade|Razão social|Lotação",
    },
    "es": {
        "qualifier": "del solicitante|del alumno|del representante legal|de la empresa|de contacto|a efectos de notificación|del centro",
        "opener": "¿Cuál es su|Número de|¿Ha tenido|Describa|En caso afirmativo, indique|Nombre y dirección del|Fecha prevista de",
        "hint": "calle, número, piso|en mayúsculas|apellidos y nombre|especificar|en su caso|dd/mm/aaaa",
        "sentence": "D./Dña.>name;con DNI>taxid;y domicilio en>address|desde el>date;hasta el>date|En>city;a>date|en representación de>company;en calidad de>department",
        "name": "Apellidos y nombre|Solicitante|Firma|Tutor/a|Fdo.",
        "city": "Localidad|Municipio|Provincia|Lugar de nacimiento",
        "word": "Curso|Titulación|Especialidad|Parentesco|Actividad",
        "company": "Centro|Universidad|Entidad|Organismo|Razón social",
    },
    "it": {
        "qualifier": "del richiedente|dell'alunno|del legale rappresentante|dell'azienda|per comunicazioni|del genitore",
        "opener": "Qual è il|Numero di|Ha già|Descrivere|Se sì, indicare|Nome e indirizzo del|Data prevista di",
        "hint": "via, numero civico, CAP|in stampatello|cognome e nome|specificare|se diverso|gg/mm/aaaa",
        "sentence": "Il/La sottoscritto/a>name;nato/a a>city;il>birth_date;residente in>street|dal>date;al>date|Luogo>city;lì>date|in qualità di>department;della ditta>company",
        "name": "Cognome e nome|Richiedente|Firma|Genitore|Referente",
        "city": "Comune|Località|Provincia|Luogo di nascita",
        "word": "Corso|Titolo di studio|Classe|Parentela|Qualifica",
        "company": "Scuola|Università|Ente|Istituto|Ragione sociale",
    },
    "nl": {
        "qualifier": "van de aanvrager|van het kind|van ouder/verzorger|van de werkgever|in noodgevallen|van de organisatie",
        "opener": "Wat is uw|Aantal|Heeft u eerder|Omschrijf|Zo ja, welke|Naam en adres van|Waarom wilt u",
        "hint": "straat en huisnummer|in blokletters|voluit|graag toelichten|indien van toepassing|dd-mm-jjjj",
        "sentence": "Ondergetekende>name;geboren op>birth_date;te>city;wonende te>address|van>date;tot en met>date|Getekend te>city;op>date",
        "name": "Naam en voorletters|Aanvrager|Handtekening|Huisarts|Contactpersoon",
        "city": "Woonplaats|Gemeente|Plaats|Geboorteplaats",
        "word": "Opleiding|Niveau|Moedertaal|Relatie|Groep",
        "company": "School|Instelling|Vereniging|Zorgverzekeraar",
    },
}  # fmt: skip

# The keys of each value type, titles, options, and frequent characters for random text.
CJK_WORDING = {
    "zh": {
        "name": "姓名|申请人|联系人|负责人|经办人|法定代表人|审核人|填表人",
        "text": "单位名称|项目名称|地址|通讯地址|工作单位|产品名称|毕业院校|备注|申请理由|用途|开户银行",
        "word": "性别|民族|职务|学历|专业|部门|籍贯|类别|职称|政治面貌",
        "code": "编号|证件号码|合同号|账号|型号|发票号码|邮政编码|学号",
        "phone": "电话|联系电话|手机|传真",
        "date": "日期|出生日期|申请日期|填表时间|有效期至",
        "amount": "金额|合计|单价|注册资本",
        "title": "申请表|登记表|报名表|审批表|情况说明",
        "characters": "的一是在有中大为上国人工作地方市区省县路号楼室公司学院科技发展管理生产建设服务经济东南西北新华安全电子机械材料信息中心文化教育王李张刘陈杨明海山平金水",
    },
    "ja": {
        "name": "氏名|フリガナ|申請者|担当者|代表者名|保護者氏名",
        "text": "住所|現住所|会社名|所在地|件名|勤務先|備考|申請理由|品名|学校名",
        "word": "性別|続柄|職業|部署|役職|国籍|区分",
        "code": "番号|受付番号|口座番号|郵便番号|登録番号|型番",
        "phone": "電話番号|連絡先|携帯電話|FAX",
        "date": "日付|生年月日|申込日|発行日|提出期限",
        "amount": "金額|合計|小計|消費税",
        "title": "申請書|申込書|届出書|報告書|登録票",
        "characters": "のにはをたがでてとしれさあいうかきこすアイクスタトリルンー東京都大阪府市区町丁目株式会社山田中本川佐藤木村事業務部学校開発管理用品新高",
    },
}  # fmt: skip
